# Runs every suite in this folder under CTest. Use it with add_subdirectory(), or build it by itself.
cmake_minimum_required(VERSION 3.12)
project(casewright_suites C)
enable_testing()
# CTest finds these tests from the top of the build only if every folder above enables testing too.
get_directory_property(above PARENT_DIRECTORY)
while(above AND CMAKE_VERSION VERSION_GREATER_EQUAL 3.19)
    cmake_language(DEFER DIRECTORY "${above}" CALL enable_testing)
    get_directory_property(above DIRECTORY "${above}" PARENT_DIRECTORY)
endwhile()
file(GLOB suites CONFIGURE_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/test_*.cmake")
foreach(suite IN LISTS suites)
    include("${suite}")
endforeach()
