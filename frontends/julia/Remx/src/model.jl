"""
A loaded model. Call it with an array for each of its `inputs`, by position or by name. It gives a
new array, or a tuple of them in the order of `outputs`. Many threads may call it at once.

The garbage collector frees it, but cannot see how large it is. `close` frees it at once, and must
not overlap a call.
"""
mutable struct Model
    handle::Handle
    const inputs::Vector{String}
    const outputs::Vector{String}
    const threads::Int32
end

"""
    load(path; threads = 0, options...)

Opens anything that the `remx` command takes. The options are `params`, `epoch`, `outputs`,
`inputs`, `shapes`, `hints`, `dtypes`, `device`, `precision`, `calibrate`, `libraries` and `target`.
A symbol in a shape may vary between calls, as in `shapes = (112, 112, 3, :n)`.
"""
function load(path::AbstractString; threads::Integer = 0, options...)
    model = finalizer(close, Model(create(:remx_model_load, path; options...), [], [], threads))
    info = Ref(CModelInfo())
    check(ccall(entry(:remx_model_describe), Cint, (Handle, Ref{CModelInfo}), model, info))
    for position in 1:info[].output_count
        push!(model.outputs, unsafe_string(unsafe_load(info[].output_names, position)))
    end
    for position in 1:info[].input_count
        input = Ref(CTensorInfo())
        check(ccall(entry(:remx_model_input), Cint, (Handle, Csize_t, Ref{CTensorInfo}),
                    model, position - 1, input))
        push!(model.inputs, unsafe_string(input[].name))
    end
    return model
end

"""
    compile(path, file; options...)

Compiles a model ahead of time, and writes the `.remx` file atomically.
"""
function compile(path::AbstractString, file::AbstractString; options...)
    buffer = create(:remx_compile, path; options...)
    try
        check(ccall(entry(:remx_buffer_save), Cint, (Handle, Cstring), buffer, file))
    finally
        ccall(entry(:remx_buffer_free), Cvoid, (Handle,), buffer)
    end
end

function Base.close(model::Model)
    handle, model.handle = model.handle, C_NULL
    ccall(entry(:remx_model_free), Cvoid, (Handle,), handle)
end

# A `ccall` that is given the model itself keeps it alive until it returns.
function Base.unsafe_convert(::Type{Handle}, model::Model)
    model.handle == C_NULL && throw(Error("the model has been closed"))
    return model.handle
end

Base.show(io::IO, model::Model) = print(io, "Remx.Model(", model.inputs, " => ", model.outputs, ")")

function (model::Model)(positional::AbstractArray...; named...)
    rest = Symbol.(model.inputs[length(positional)+1:end])
    if length(positional) > length(model.inputs) || !issetequal(rest, keys(named))
        throw(Error("the model's inputs are $(join(model.inputs, ", ")), but it was given " *
                    "$(length(positional)) by position and $(keys(named)) by name"))
    end
    results = run_model(model, Array[map(dense, positional)..., (dense(named[x]) for x in rest)...])
    return length(results) == 1 ? results[1] : Tuple(results)
end

dense(array::AbstractArray{T}) where {T} = convert(Array{T in ELEMENT_TYPES ? T : Float32}, array)

function run_model(model::Model, arrays::Vector{Array})
    shapes = [Int64[reverse(size(array))...] for array in arrays]
    tensors = fill(C_NULL, length(model.outputs))
    options = CRunOptions(sizeof(CRunOptions), model.threads, C_NULL)
    GC.@preserve arrays shapes begin
        inputs = CInput[
            CInput(sizeof(CInput), findfirst(==(eltype(array)), ELEMENT_TYPES) - 1, ndims(array),
                   pointer(shape), pointer(array)) for (array, shape) in zip(arrays, shapes)]
        check(ccall(entry(:remx_model_run), Cint,
                    (Handle, Ptr{CInput}, Csize_t, Ptr{Handle}, Csize_t, Ref{CRunOptions}),
                    model, inputs, length(inputs), tensors, length(tensors), options))
    end
    try
        return map(copy_of, tensors)
    finally
        foreach(tensor -> ccall(entry(:remx_tensor_free), Cvoid, (Handle,), tensor), tensors)
    end
end

"Memory that Julia owns is safe under every kind of view, and counts towards a collection."
function copy_of(tensor::Handle)
    flag = ccall(entry(:remx_tensor_dtype), Cint, (Handle,), tensor)
    rank = ccall(entry(:remx_tensor_rank), Int32, (Handle,), tensor)
    shape = ccall(entry(:remx_tensor_shape), Ptr{Int64}, (Handle,), tensor)
    data = ccall(entry(:remx_tensor_data), Ptr{Cvoid}, (Handle,), tensor)
    extents = ntuple(axis -> unsafe_load(shape, rank + 1 - axis), rank)
    wrapped(type) = unsafe_wrap(Array, Ptr{type}(data), extents)
    flag < length(ELEMENT_TYPES) && return copy(wrapped(ELEMENT_TYPES[flag+1]))
    # Julia has no bfloat16, which is the upper half of a Float32.
    return map(bits -> reinterpret(Float32, UInt32(bits) << 16), wrapped(UInt16))
end
