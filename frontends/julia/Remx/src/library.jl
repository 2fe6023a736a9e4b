# Finds the library, and mirrors the declarations of remx/runtime.h and remx/compiler.h.

"A model, an option or an input cannot be used, or the library cannot."
struct Error <: Exception
    message::String
end

Base.showerror(io::IO, error::Error) = print(io, "Remx.Error: ", error.message)

const ABI_VERSION = 1

const library = Ref(C_NULL)

function open_library(path::AbstractString)
    handle = try
        Libdl.dlopen(path)
    catch cause
        throw(Error("cannot load $path; set REMX_LIBRARY to remx's libremx_compiler.so\n" *
                    sprint(showerror, cause)))
    end
    query = Libdl.dlsym(handle, :remx_abi_version; throw_error = false)
    query === nothing && throw(Error("$path is not remx's compiler library, or is too old"))
    found = ccall(query, Int32, ())
    found == ABI_VERSION ||
        throw(Error("$path has ABI version $found, and this package needs $ABI_VERSION; " *
                    "install both from one release"))
    return handle
end

"The library is opened at the first call, so `using Remx` works without it."
function entry(name::Symbol)
    if library[] == C_NULL
        library[] = open_library(get(ENV, "REMX_LIBRARY", "libremx_compiler"))
    end
    return Libdl.dlsym(library[], name)
end

"Must follow the call at once: the message belongs to the thread, and a task may move."
function check(status::Cint)
    status == 0 || throw(Error(unsafe_string(ccall(entry(:remx_last_error), Cstring, ()))))
    return nothing
end

const Handle = Ptr{Cvoid}

"In the order of `remx_dtype`, which counts from zero."
const ELEMENT_TYPES = (Float32, Float64, Float16, UInt8, Int32, Int8, Int64, Bool, Int16, UInt16,
                       UInt32, UInt64)

struct CInput
    struct_size::Csize_t
    dtype::Cint
    rank::Int32
    shape::Ptr{Int64}
    data::Ptr{Cvoid}
end

struct CRunOptions
    struct_size::Csize_t
    threads::Int32
    step_seconds::Ptr{Float64}
end

Base.@kwdef struct CModelOptions
    struct_size::Csize_t = sizeof(CModelOptions)
    params::Cstring = C_NULL
    epoch::Ptr{Int64} = C_NULL
    outputs::Ptr{Cstring} = C_NULL
    inputs::Ptr{Cstring} = C_NULL
    shapes::Ptr{Cstring} = C_NULL
    hints::Ptr{Cstring} = C_NULL
    dtypes::Ptr{Cstring} = C_NULL
    device::Cstring = C_NULL
    precision::Cstring = C_NULL
    libraries::Cstring = C_NULL
    target::Cstring = C_NULL
    callbacks::NTuple{3,Ptr{Cvoid}} = (C_NULL, C_NULL, C_NULL)
    unused::NTuple{6,Ptr{Cvoid}} = ntuple(_ -> C_NULL, 6)
    calibrate::Cstring = C_NULL
end

Base.@kwdef struct CModelInfo
    struct_size::Csize_t = sizeof(CModelInfo)
    files::NTuple{2,Ptr{Cchar}} = (C_NULL, C_NULL)
    epoch::Int64 = -1
    input_count::Csize_t = 0
    output_count::Csize_t = 0
    output_names::Ptr{Cstring} = C_NULL
    counts::NTuple{2,Int64} = (0, 0)
end

Base.@kwdef struct CTensorInfo
    struct_size::Csize_t = sizeof(CTensorInfo)
    name::Cstring = C_NULL
    dtype::Cint = 0
    rank::Int32 = 0
    shape::Ptr{Cstring} = C_NULL
end
