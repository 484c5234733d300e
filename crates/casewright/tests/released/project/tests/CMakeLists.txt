# Runs every suite in this folder under CTest. Use it with add_subdirectory(), or build it by itself.
cmake_minimum_required(VERSION 3.12)
project(casewright_suites C)
enable_testing()
file(GLOB suites CONFIGURE_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/test_*.cmake")
foreach(suite IN LISTS suites)
    include("${suite}")
endforeach()

# casewright checksum b64d19ec8a2e7f27: an edited file is not overwritten
