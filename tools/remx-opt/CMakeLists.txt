add_executable(remx-opt main.cpp)
remx_use_mlir(remx-opt)
target_link_libraries(remx-opt PRIVATE remx_pipeline remx_importer)
