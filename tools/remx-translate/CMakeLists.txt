add_executable(remx-translate Main.cpp OperatorDocs.cpp)
remx_use_mlir(remx-translate)
target_link_libraries(remx-translate PRIVATE remx_importer remx_jit)
