# Expected values are from mathematics. The Python tests compare a real model with MXNet.
using Remx
using Test

const folder = mktempdir()

"Writes a graph of one operator on the variables `names`."
function graph(operator, names...; attributes = "")
    variables = join("{\"op\": \"null\", \"name\": \"$name\", \"inputs\": []}, " for name in names)
    inputs = join(("[$(position - 1), 0]" for position in eachindex(names)), ", ")
    path = joinpath(mktempdir(folder), "model-symbol.json")
    write(path, """{"nodes": [$variables{"op": "$operator", "name": "node", "attrs": {$attributes},
                    "inputs": [$inputs]}], "heads": [[$(length(names)), 0]]}""")
    return path
end

const x = reshape(Float32.(1:24), 4, 3, 2)
const first_axis_sum = graph("sum", "data"; attributes = "\"axis\": \"0\"")

@testset "axes are the reverse of MXNet's" begin
    model = Remx.load(first_axis_sum)
    @test (model.inputs, model.outputs) == (["data"], ["node_output"])
    @test model(x) == dropdims(sum(x; dims = 3); dims = 3)
    @test model(x) isa Matrix{Float32}
end

@testset "any array is converted" begin
    model = Remx.load(graph("square", "data"))
    for array in (Float64.(x), UInt8.(x), view(x, 1:2:4, :, :), PermutedDimsArray(x, (3, 1, 2)),
                  1:5, [1 // 2, 3 // 4])
        @test model(array) == Float32.(array) .^ 2
    end
    @test Remx.load(graph("square", "data"); dtypes = Int32)(x) isa Array{Int32,3}
end

@testset "inputs by name, and several outputs" begin
    model = Remx.load(graph("elemwise_sub", "a", "b"); outputs = ["node", "a"])
    @test model(b = x, a = 3x) == model(3x; b = x) == (2x, 3x)
    @test_throws "inputs are a, b" model(x)
    @test_throws "inputs are a, b" model(x; a = x)
end

@testset "a saved module takes the shapes that it names" begin
    file = joinpath(folder, "sum.remx")
    Remx.compile(first_axis_sum, file; shapes = Dict("data" => (4, 3, :n)), hints = (n = 2,))
    model = Remx.load(file; threads = 1)
    @test model(ones(4, 3, 7)) == fill(7, 4, 3)
    @test_throws "must have shape" model(ones(3, 4, 7))
end

@testset "errors" begin
    absent = joinpath(folder, "absent.npz")
    @test_throws "absent.npz" Remx.load(first_axis_sum; precision = "int8", calibrate = absent)
    @test_throws Remx.Error Remx.load(joinpath(folder, "absent"))
    @test_throws "no layer is named" Remx.load(first_axis_sum; outputs = "other")
    @test_throws ArgumentError Remx.load(first_axis_sum; colour = 1)
end

@testset "lifetimes" begin
    model = Remx.load(graph("square", "data"))
    results = fetch.([Threads.@spawn model(k * x) for k in 1:16])
    finalize(model)
    @test_throws "closed" model(x)
    close(model)
    GC.gc()
    @test results == [(k * x) .^ 2 for k in 1:16]
end
