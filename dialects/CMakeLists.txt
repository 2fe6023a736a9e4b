add_subdirectory(nn)
add_subdirectory(mx)
add_subdirectory(exec)
