cmake_minimum_required(VERSION 3.13)
project(meter C)

add_library(meter src/crc.c src/frame.c src/sensor.c src/uart.c)
target_include_directories(meter PUBLIC include)

# The test that the project already has.
enable_testing()
add_executable(check_frame test/check_frame.c)
target_link_libraries(check_frame meter)
add_test(NAME frame COMMAND check_frame)
