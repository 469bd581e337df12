# In your own CMakeLists.txt: add_subdirectory(<this folder>), then target_link_libraries(<program> ruyi_sdk).
cmake_minimum_required(VERSION 3.10)
project(ruyi_sdk C)
find_package(Threads REQUIRED)
add_library(ruyi_sdk STATIC src/ruyi_calls.c src/ruyi_link.c)
target_include_directories(ruyi_sdk PUBLIC include)
target_link_libraries(ruyi_sdk PUBLIC Threads::Threads)
