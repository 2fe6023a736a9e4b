# Links only the parts of LLVM that remx uses. The shared library has twenty back ends, whose
# initialisers alone touch 25 MB, and it would clash with the LLVM of another Python package.

set(back_ends X86 AArch64)
llvm_map_components_to_libnames(components ${back_ends} Linker LTO Option Passes DebugInfoDWARF
                                FrontendOpenMP IRPrinter IRReader)

# LLD initialises every back end that LLVM was built with, for link-time optimisation.
set(stubs "")
foreach(back_end IN LISTS LLVM_TARGETS_TO_BUILD)
  if(NOT back_end IN_LIST back_ends)
    foreach(part TargetInfo Target TargetMC AsmPrinter AsmParser)
      string(APPEND stubs "void LLVMInitialize${back_end}${part}(void) {}\n")
    endforeach()
  endif()
endforeach()
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/UnusedBackEnds.c CONTENT "${stubs}")
add_library(remx_llvm STATIC ${PROJECT_BINARY_DIR}/UnusedBackEnds.c)
target_link_libraries(remx_llvm INTERFACE ${components})
# Initialisers stay together, so that loading the compiler reads few of its pages.
target_link_options(remx_llvm INTERFACE LINKER:--gc-sections LINKER:-z,keep-text-section-prefix)

get_directory_property(imported IMPORTED_TARGETS)
foreach(library IN LISTS imported)
  get_target_property(needs ${library} INTERFACE_LINK_LIBRARIES)
  if("LLVM" IN_LIST needs)
    list(TRANSFORM needs REPLACE "^LLVM$" remx_llvm)
    set_target_properties(${library} PROPERTIES INTERFACE_LINK_LIBRARIES "${needs}")
  endif()
endforeach()
