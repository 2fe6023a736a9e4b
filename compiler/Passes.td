#ifndef REMX_PASSES
#define REMX_PASSES

include "mlir/Pass/PassBase.td"

def InferShapesPass : Pass<"mx-infer-shapes", "::mlir::func::FuncOp"> {
  let summary = "Give every tensor a shape and an element type";
  let description = [{
    Extents flow forwards through each operator's rule, and backwards into the unknown extents of
    `_zeros` and its like. What cannot be decided until run time becomes an `nn.require`.
  }];
  let dependentDialects = ["::remx::nn::NNDialect"];
}

def KeepSparsePass : Pass<"mx-keep-sparse", "::mlir::func::FuncOp"> {
  let summary = "Let products, sums and what keeps zeros work on a CSR matrix's stored values";
  let dependentDialects = ["::remx::nn::NNDialect"];
}

def LegalizePass : Pass<"mx-legalize", "::mlir::ModuleOp"> {
  let summary = "Replace each MXNet operator by what it computes, in the nn dialect";
  let description = [{ The body of each loop and branch becomes a function. }];
  let dependentDialects = ["::remx::nn::NNDialect"];
}

//===-- optimize --------------------------------------------------------------------------------===//

def SimplifyPass : Pass<"nn-simplify", "::mlir::func::FuncOp"> {
  let summary = "Simplify indices from loop ranges, and drop repeated and unused work";
}

def FoldNormsPass : Pass<"nn-fold-norms", "::mlir::func::FuncOp"> {
  let summary = "Fold each nn.scale_shift into the weights before it, or expand it";
}

def SubsamplePass : Pass<"nn-subsample", "::mlir::func::FuncOp"> {
  let summary = "Compute only the positions that strided readers take";
}

def CommutePoolingPass : Pass<"nn-commute-pooling", "::mlir::func::FuncOp"> {
  let summary = "Swap an average pool and a 1x1 convolution where that saves work";
}

def ObserveInputsPass : Pass<"nn-observe-inputs", "::mlir::func::FuncOp"> {
  let summary = "Make the program give the range of each input that is worth quantising";
  let options = [
    Option<"target", "target", "std::string", [{"host"}], "Where integers have to be no slower">
  ];
}

def QuantizePass : Pass<"nn-quantize", "::mlir::func::FuncOp"> {
  let summary = "Multiply in 8-bit integers wherever the module has limits for a product's input";
  let options = [
    Option<"isTrial", "trial", "bool", "false",
           "Keep the float products too, and let a further input choose between them">
  ];
}

def MergeSiblingsPass : Pass<"nn-merge-siblings", "::mlir::func::FuncOp"> {
  let summary = "Join thin convolutions of one input into a wider one";
}

def SplitDepthPass : Pass<"nn-split-depth", "::mlir::func::FuncOp"> {
  let summary = "Turn a product with very long rows into a sum of shorter ones";
}

def SelectAlgorithmsPass : Pass<"nn-select-algorithms", "::mlir::func::FuncOp"> {
  let summary = "Choose how each structured op is computed, and pack its operands to suit";
  let options = [
    Option<"libraries", "libraries", "std::string", [{"auto"}], "auto, onednn or none">,
    Option<"strict", "strict", "bool", "false", "Rule out algorithms that change the arithmetic">,
    Option<"weights", "weights", "std::string", [{"f32"}], "f16 or bf16, to round the weights to">
  ];
}

def FoldConstantsPass : Pass<"nn-fold-constants", "::mlir::ModuleOp"> {
  let summary = "Compute now what depends only on weights";
  let description = [{
    The constant part of the graph is compiled for this machine and run once, so there is no
    interpreter to keep in step with the code generator.
  }];
  let dependentDialects = ["::remx::exec::ExecDialect", "::mlir::LLVM::LLVMDialect",
                           "::mlir::cf::ControlFlowDialect", "::mlir::scf::SCFDialect",
                           "::mlir::ub::UBDialect", "::mlir::vector::VectorDialect"];
}

def DistributePass : Pass<"nn-distribute", "::mlir::func::FuncOp"> {
  let summary = "Apply an elementwise compute to the parts of a concatenation, where it can fuse";
}

def FusePass : Pass<"nn-fuse", "::mlir::func::FuncOp"> {
  let summary = "Inline computes into their readers where that repeats no work";
}

def FuseEpiloguesPass : Pass<"nn-fuse-epilogues", "::mlir::func::FuncOp"> {
  let summary = "Attach elementwise computes to the convolution or matmul beside them";
}

def AssignLayoutsPass : Pass<"nn-assign-layouts", "::mlir::func::FuncOp"> {
  let summary = "Give every stored tensor an axis order, with copies where two orders meet";
  let description = [{
    Afterwards each part of a concatenation, and each result of the program, has a producer that can
    write it in place.
  }];
}

//===-- schedule --------------------------------------------------------------------------------===//

def FormChainsPass : Pass<"nn-form-chains", "::mlir::func::FuncOp"> {
  let summary = "Run consecutive ops on a band of rows at a time where tensors overflow the cache";
}

def OutlinePass : Pass<"nn-to-exec", "::mlir::ModuleOp"> {
  let summary = "Place tensors in buffers, and cut the program into kernels and library calls";
  let dependentDialects = ["::remx::exec::ExecDialect"];
}

def MergeKernelsPass : Pass<"exec-merge-kernels", "::mlir::ModuleOp"> {
  let summary = "Keep one of each set of equal kernels";
}

def PlanArenaPass : Pass<"exec-plan-arena", "::remx::exec::ProgramOp"> {
  let summary = "Pack the buffers into one arena, reusing memory between their lifetimes";
}

//===-- cuda ------------------------------------------------------------------------------------===//

def SelectTilesPass : Pass<"cuda-select-tiles", "::mlir::func::FuncOp"> {
  let summary = "Give each product a tile for a block of threads, or make it a compute or a call";
  let options = [
    Option<"precision", "precision", "std::string", [{"f32"}], "tf32, f16 or bf16 for tensor cores">,
    Option<"callsLibraries", "libraries", "bool", "false", "Call cuBLASLt and cuDNN">
  ];
}

def GenerateGpuPass : Pass<"exec-to-gpu", "::mlir::ModuleOp"> {
  let summary = "Generate a GPU function for each kernel but the routines that need the host";
}

def LowerToEmitCPass : Pass<"gpu-to-emitc", "::mlir::ModuleOp"> {
  let summary = "Expand math functions, and lower the GPU functions to scalar EmitC";
}

def PrintCudaPass : Pass<"emitc-to-cuda", "::mlir::ModuleOp"> {
  let summary = "Replace the EmitC functions by their CUDA C++, for the host program to carry";
}

//===-- cpu -------------------------------------------------------------------------------------===//

def GenerateCpuPass : Pass<"exec-to-cpu", "::mlir::ModuleOp"> {
  let summary = "Generate vector code for each kernel, and native code for the host program";
  let dependentDialects = ["::mlir::LLVM::LLVMDialect", "::mlir::scf::SCFDialect",
                           "::mlir::vector::VectorDialect"];
}

def LowerToLlvmPass : Pass<"cpu-to-llvm", "::mlir::ModuleOp"> {
  let summary = "Expand math functions into polynomials, and lower everything to the LLVM dialect";
  let dependentDialects = ["::mlir::LLVM::LLVMDialect", "::mlir::cf::ControlFlowDialect",
                           "::mlir::ub::UBDialect", "::mlir::vector::VectorDialect"];
}

#endif // REMX_PASSES
