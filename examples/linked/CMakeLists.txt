# Links a model into a program. Configure with -Dremx_DIR=PREFIX/lib/cmake/remx.
cmake_minimum_required(VERSION 4.4)
project(classify C)

find_package(remx REQUIRED)
remx_add_model(digits ../digits OPTIONS --shape data=1,1,8,8)

add_executable(classify classify.c)
target_link_libraries(classify PRIVATE digits)
