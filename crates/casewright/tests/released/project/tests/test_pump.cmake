# Builds the suite and registers it with CTest. Written by casewright.
add_executable(test_pump
    "${CMAKE_CURRENT_LIST_DIR}/test_pump.c"
)
set_source_files_properties("${CMAKE_CURRENT_LIST_DIR}/test_pump.c" PROPERTIES COMPILE_OPTIONS "-DBOARD=2")
target_link_libraries(test_pump PRIVATE m)
add_test(NAME test_pump COMMAND test_pump)

# casewright checksum eb9f33885b0b8bd9: an edited file is not overwritten
