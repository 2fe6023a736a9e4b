// Reads symbol JSON of every generation into a Graph.
#include "frontends/mxnet/Graph.h"

#include "frontends/mxnet/Operators.h"
#include "frontends/mxnet/Wording.h"
#include "runtime/format/Identify.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/LogicalResult.h"

#include <simdjson.h>

using llvm::StringRef;
using Json = simdjson::dom::element;

namespace remx::mxnet {
namespace {

/// Far above any published graph.
constexpr size_t mostNodes = 1'000'000;

/// Strict JSON from what MXNet writes, which leaves control characters and text in any encoding
/// raw. With `widen`, each byte becomes the code point of the same number.
std::string escapeRawBytes(StringRef text, bool widen) {
  std::string json;
  json.reserve(text.size());
  bool inString = false;
  bool escaped = false;
  for (uint8_t byte : text.bytes()) {
    if (inString && (byte < 0x20 || (widen && byte >= 0x80)))
      json += fmt::format("\\u{:04x}", byte);
    else
      json += char(byte);
    inString ^= byte == '"' && !escaped;
    escaped = byte == '\\' && !escaped;
  }
  return json;
}

llvm::Error checkReferences(const Graph &graph) {
  auto isMissing = [&](Entry entry) { return entry.node >= graph.nodes.size(); };
  if (llvm::any_of(graph.heads, isMissing))
    return makeError("an output refers to a node that the file does not have");
  for (const Node &node : graph.nodes)
    if (llvm::any_of(node.inputs, isMissing))
      return makeError("node '{}' reads a node that the file does not have", node.name);
  return llvm::Error::success();
}

llvm::Expected<Graph> parseText(StringRef text, StringRef fileName, unsigned depth = 0);

class Reader {
public:
  Reader(bool widened, unsigned depth) : widened(widened), depth(depth) {}

  llvm::Error readGraph(Json root, Graph &graph) const {
    simdjson::dom::array nodes;
    if (root["nodes"].get(nodes) || readEntries(root["heads"], graph.heads).failed())
      return makeError("not an MXNet symbol file: it needs lists named 'nodes' and 'heads'");
    if (graph.heads.empty())
      return makeError("the graph has no outputs");
    if (nodes.size() > mostNodes)
      return makeError("the graph has more than {} nodes", mostNodes);
    graph.version = readSetting(root, "mxnet_version").value_or(graph.version);
    graph.numpyShapes |= readSetting(root, "is_np_shape").value_or(0) != 0;
    for (Json node : nodes) {
      if (readNode(node, graph.nodes.emplace_back()).failed())
        return makeError("node number {} is malformed: it needs an 'op', a 'name' and a list of "
                         "'inputs'",
                         graph.nodes.size() - 1);
      if (llvm::Error error = readSubgraphs(node, graph, graph.nodes.back()))
        return makeError("in the subgraph of node '{}': {}", graph.nodes.back().name,
                         llvm::toString(std::move(error)));
    }
    return checkReferences(graph);
  }

private:
  llvm::Error readSubgraphs(Json json, const Graph &outer, Node &node) const {
    constexpr unsigned mostNesting = 32;
    simdjson::dom::array list;
    bool isListed = !json["subgraphs"].get(list);
    // `_CachedOp` may have its subgraph as text instead.
    std::optional<StringRef> text = node.op == "_CachedOp" ? node.find("subgraph") : std::nullopt;
    if (!isListed && !text)
      return llvm::Error::success();
    if (depth == mostNesting)
      return makeError("subgraphs are nested more than {} deep", mostNesting);
    if (!isListed)
      return parseText(*text, outer.fileName, depth + 1).moveInto(node.subgraphs.emplace_back());
    for (Json root : list) {
      // MXNet never upgrades these, and they do not repeat the file's settings.
      Graph inner{.version = outer.version, .numpyShapes = outer.numpyShapes};
      if (llvm::Error error = Reader(widened, depth + 1).readGraph(root, inner))
        return error;
      if (llvm::Error error = prune(std::move(inner)).moveInto(node.subgraphs.emplace_back()))
        return error;
    }
    return llvm::Error::success();
  }

  /// Gives back the file's own bytes, by which the parameter file names its arrays.
  std::string restore(std::string_view text) const {
    std::string bytes;
    for (size_t at = 0; at < text.size(); ++at) {
      bool isWide = widened && (text[at] == '\xc2' || text[at] == '\xc3');
      bytes += isWide ? char(text[at] << 6 | (text[at + 1] & 0x3f)) : text[at];
      at += isWide ? 1 : 0;
    }
    return bytes;
  }

  static std::optional<int64_t> readSetting(Json root, const char *key) {
    int64_t value = 0;
    if (root["attrs"][key].at(1).get(value))
      return std::nullopt;
    return value;
  }

  template <typename Entries>
  static llvm::LogicalResult readEntries(simdjson::simdjson_result<Json> json, Entries &entries) {
    simdjson::dom::array list;
    if (json.get(list))
      return llvm::failure();
    for (Json entry : list) {
      uint64_t node = 0;
      uint64_t output = 0;
      if (entry.at(0).get(node) || entry.at(1).get(output) || node > UINT32_MAX ||
          output >= mostOutputs)
        return llvm::failure();
      entries.push_back({uint32_t(node), uint32_t(output)});
    }
    return llvm::success();
  }

  llvm::LogicalResult readNode(Json json, Node &node) const {
    std::string_view op;
    std::string_view name;
    if (json["op"].get(op) || json["name"].get(name) ||
        readEntries(json["inputs"], node.inputs).failed())
      return llvm::failure();
    node.op = restore(op);
    node.name = restore(name);
    if (node.isVariable())
      node.inputs.clear();
    // Oldest first, because the newer spelling wins.
    for (const char *spelling : {"param", "attr", "attrs"}) {
      simdjson::dom::object attributes;
      if (json[spelling].get(attributes))
        continue;
      for (auto [key, value] : attributes) {
        std::string_view text;
        node.attributes[restore(key)] = value.get(text) ? simdjson::minify(value) : restore(text);
      }
    }
    return llvm::success();
  }

  bool widened;
  unsigned depth;
};

/// Before 0.9, a file did not list the states that an operator updates.
void addAuxiliaryStates(Graph &graph) {
  for (size_t id = 0, count = graph.nodes.size(); id < count; ++id) {
    const Operator *op = findOperator(graph.nodes[id].op);
    if (!op || graph.nodes[id].inputs.size() + op->states.size() != op->slots.size())
      continue;
    for (const char *state : op->states) {
      std::string name = qualify(graph.nodes[id].name, state);
      graph.nodes[id].inputs.push_back({uint32_t(graph.nodes.size()), 0});
      graph.nodes.push_back({.op = "null", .name = std::move(name)});
    }
  }
}

/// Before 0.9.5, an axis of -1 meant all elements.
void upgradeArgmaxAxes(Graph &graph) {
  for (Node &node : graph.nodes)
    if (graph.version < 905 && (node.op == "argmax" || node.op == "argmin") &&
        node.find("axis") == "-1")
      node.attributes.erase("axis");
}

llvm::Expected<Graph> parseText(StringRef text, StringRef fileName, unsigned depth) {
  std::string converted;
  if (llvm::hasUTF16ByteOrderMark({text.data(), text.size()}) &&
      llvm::convertUTF16ToUTF8String(llvm::ArrayRef(text.data(), text.size()), converted))
    text = converted;
  text.consume_front("\xef\xbb\xbf");
  if (!text.ltrim().starts_with("{"))
    return makeError("not an MXNet symbol file; it seems to be {}",
                     format::identify(std::as_bytes(std::span(text))));

  text = text.rtrim('\0');
  bool widen = !llvm::json::isUTF8(text);
  simdjson::dom::parser parser;
  Json root;
  if (parser.parse(escapeRawBytes(text, widen)).get(root))
    return makeError("the JSON is {}", text.rtrim().ends_with("}")
                                           ? "damaged"
                                           : "cut short; the download may be incomplete");
  Graph graph{.fileName = fileName.str()};
  if (llvm::Error error = Reader(widen, depth).readGraph(root, graph))
    return error;
  addAuxiliaryStates(graph);
  upgradeArgmaxAxes(graph);
  return prune(std::move(graph));
}

} // namespace

llvm::Expected<Graph> parseGraph(StringRef text, StringRef fileName) {
  llvm::Expected<Graph> graph = parseText(text, fileName);
  if (!graph)
    return makeError("{}: {}", fileName.str(), llvm::toString(graph.takeError()));
  return graph;
}

} // namespace remx::mxnet
