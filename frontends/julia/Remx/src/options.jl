# Keyword arguments in the form of `remx_model_options`.

shape_text(shape) = "(" * join("$extent," for extent in reverse(Tuple(shape))) * ")"
type_name(type::Type) = lowercase(string(type))

"A value without a name is for the model's only input."
by_name(as_text, values::Union{AbstractDict,NamedTuple}) =
    ["$name=$(as_text(value))" for (name, value) in pairs(values)]
by_name(as_text, value) = [as_text(value)]

names_of(name::Union{AbstractString,Symbol}) = [string(name)]
names_of(names) = [string(name) for name in names]

function option_value(key::Symbol, value)
    key == :shapes && return by_name(shape_text, value)
    key == :dtypes && return by_name(type_name, value)
    key == :hints && return by_name(string, value)
    key in (:outputs, :inputs) && return names_of(value)
    key == :epoch && return Int64(value)
    key in (:params, :device, :precision, :calibrate, :libraries, :target) && return string(value)
    throw(ArgumentError("remx has no option `$key`"))
end

"Calls the C function `name`, which makes a handle from a path and options."
function create(name::Symbol, path::AbstractString; options...)
    held = Any[]
    hold(object) = push!(held, object)[end]
    lend(text::AbstractString) = Base.unsafe_convert(Cstring, hold(String(text)))
    lend(number::Int64) = pointer(hold([number]))
    lend(texts::Vector) = pointer(hold(Cstring[map(lend, texts); C_NULL]))

    fields = (key => lend(option_value(key, value)) for (key, value) in options if value !== nothing)
    made = Ref{Handle}()
    GC.@preserve held begin
        check(ccall(entry(name), Cint, (Cstring, Ref{CModelOptions}, Ref{Handle}),
                    path, CModelOptions(; fields...), made))
    end
    return made[]
end
