cmake_minimum_required(VERSION 3.18)
project(consumer CXX)

find_package(prefixsum 1.0 REQUIRED)

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE prefixsum::prefixsum)
