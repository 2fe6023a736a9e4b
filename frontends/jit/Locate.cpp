#include "frontends/jit/Locate.h"

#include "frontends/jit/Archive.h"
#include "frontends/jit/Expected.h"
#include "frontends/jit/Listing.h"
#include "runtime/format/Identify.h"

#include <fmt/ranges.h>

namespace remx::jit {
namespace {

namespace fs = std::filesystem;
using Candidates = std::vector<Candidate>;

std::string namesOf(const Candidates &candidates, const Listing &listing) {
  auto name = [&](const Candidate &file) {
    return file.path.lexically_proximate(listing.place).string();
  };
  return fmt::to_string(fmt::join(llvm::map_range(candidates, name), ", "));
}

Candidates withPrefix(Candidates candidates, const fs::path &prefix) {
  std::erase_if(candidates, [&](const Candidate &file) { return prefixOf(file.path) != prefix; });
  return candidates;
}

/// Steps into the archive that stands in for the model, as `model_algo-1` does in `model.tar.gz`.
Listing unwrap(Listing listing) {
  // A folder, its model.tar.gz and the ZIP inside that. The bound stops an archive that holds
  // itself.
  constexpr int deepest = 2;
  for (int depth = 0; depth < deepest; ++depth) {
    if (!listing.graphs.empty() || !listing.params.empty() || listing.archives.size() != 1 ||
        !listing.modules.empty())
      break;
    listing = listArchive(listing.archives.front().open());
  }
  return listing;
}

/// The one file of `files`, or the wanted epoch if they are checkpoints of one run.
llvm::Expected<Candidate> chooseParams(const Candidates &files, const Listing &listing,
                                       std::optional<int64_t> epoch) {
  auto fail = [&](const std::string &reason) {
    return llvm::createStringError(fmt::format("{}: {}", listing.place.string(), reason));
  };
  if (files.empty())
    return fail("there is no .params file for the model; name one with the params option");

  Candidates run = withPrefix(files, prefixOf(files.front().path));
  auto epochOfFile = [](const Candidate &file) { return epochOf(file.path); };
  if (epoch && run.size() == files.size()) {
    auto found = std::ranges::find(run, epoch, epochOfFile);
    if (found == run.end())
      return fail(fmt::format("there is no epoch {} among {}", *epoch, namesOf(run, listing)));
    return *found;
  }
  if (files.size() == 1 || (run.size() == files.size() && llvm::all_of(run, epochOfFile)))
    return std::ranges::max(run, {}, epochOfFile);
  return fail(fmt::format("the weights could be any of {}; choose one with the params option",
                          namesOf(files, listing)));
}

/// The weights that the user named: a file on disk, or else one in the listing.
ModelFile openNamedParams(const fs::path &path, const Listing &listing) {
  std::error_code ignored;
  if (!fs::exists(path, ignored))
    for (const Candidate &file : listing.params)
      if (file.path.lexically_proximate(listing.place) == path)
        return file.open();
  return ModelFile::open(path);
}

/// Weights with another prefix are taken only when no other graph could own them.
llvm::Expected<Candidate> findParamsFor(const ModelFile &symbol, const Listing &listing,
                                        std::optional<int64_t> epoch) {
  Candidates own = withPrefix(listing.params, prefixOf(symbol.path()));
  if (!own.empty())
    return chooseParams(own, listing, epoch);
  if (listing.graphs.size() <= 1 || listing.params.empty())
    return chooseParams(listing.params, listing, epoch);
  return llvm::createStringError(
      fmt::format("{}: no .params file has the graph's prefix; choose among {} with the params "
                  "option",
                  symbol.name(), namesOf(listing.params, listing)));
}

Checkpoint checkpointOf(const ModelFile &symbol, const Listing &listing,
                        const ParamsChoice &choice) {
  Checkpoint checkpoint{symbol.detached()};
  if (!choice.path.empty())
    checkpoint.params = openNamedParams(choice.path, listing);
  else if (auto found = findParamsFor(symbol, listing, choice.epoch))
    checkpoint.params = found->open();
  else
    checkpoint.whyNoParams = llvm::toString(found.takeError());

  if (checkpoint.params)
    checkpoint.epoch = epochOf(checkpoint.params->path());
  else if (choice.epoch)
    throw Error(REMX_ERROR_IO, checkpoint.whyNoParams);

  Candidates shapes = withPrefix(listing.shapes, prefixOf(symbol.path()));
  if (shapes.empty() && listing.graphs.size() == 1)
    shapes = listing.shapes;
  if (shapes.size() == 1)
    checkpoint.shapes = shapes.front().open().detached();
  return checkpoint;
}

[[noreturn]] void reportNoGraph(const Listing &listing) {
  if (!listing.params.empty())
    throwError(REMX_ERROR_FORMAT,
               "{}: there are weights ({}) but no graph. Export one with MXNet: net.hybridize(), "
               "one forward pass, then net.export(\"model\"). remx.load_params reads the weights "
               "alone",
               listing.place.string(), namesOf(listing.params, listing));
  Candidates models = listing.modules;
  llvm::append_range(models, listing.archives);
  if (models.size() > 1)
    throwError(REMX_ERROR_IO, "{}: the model could be any of {}; name one", listing.place.string(),
               namesOf(models, listing));
  throwError(REMX_ERROR_IO, "{}: there is no model here: no symbol file, archive or module",
             listing.place.string());
}

Located locateIn(const Listing &listing, const ParamsChoice &choice) {
  if (listing.graphs.empty() && listing.modules.size() == 1 && listing.archives.empty())
    return ModuleFile{listing.modules.front().open()};
  if (listing.graphs.empty())
    reportNoGraph(listing);

  Candidates graphs = listing.graphs;
  if (graphs.size() > 1 && !choice.path.empty())
    std::erase_if(graphs, [&](const Candidate &graph) {
      return prefixOf(graph.path).filename() != prefixOf(choice.path).filename();
    });
  if (graphs.size() != 1)
    throwError(REMX_ERROR_IO, "{}: the graph could be any of {}; name one, or its params",
               listing.place.string(), namesOf(listing.graphs, listing));
  return checkpointOf(graphs.front().open(), listing, choice);
}

/// The files that a folder or a checkpoint prefix stands for; none if `path` is a file.
std::optional<Listing> listFolderOrPrefix(const fs::path &path) {
  std::error_code ignored;
  bool isFolder = fs::is_directory(path, ignored);
  if (!isFolder && fs::exists(path, ignored))
    return std::nullopt;
  if (isFolder && fs::exists(path.string() + "-symbol.json", ignored))
    throwError(REMX_ERROR_IO,
               "{0}: this is both a folder and a prefix; write {0}/ or {0}-symbol.json",
               path.string());
  if (isFolder)
    return unwrap(listFolder(path));

  Listing listing = listFolder(path.parent_path());
  for (Candidates *files : {&listing.graphs, &listing.params, &listing.shapes})
    *files = withPrefix(std::move(*files), path.lexically_normal());
  if (listing.graphs.empty() && listing.params.empty())
    throwError(REMX_ERROR_IO, "{}: there is no such file, folder or checkpoint prefix",
               path.string());
  listing.modules = listing.archives = {};
  return listing;
}

Checkpoint checkpointInMemory(const fs::path &name, const Options &options) {
  Checkpoint checkpoint{ModelFile(name, {options.symbolBytes}).detached()};
  if (options.paramsBytes.empty())
    checkpoint.whyNoParams = fmt::format("{}: no weights were given", name.string());
  else
    checkpoint.params =
        ModelFile(name, makeBlob(std::vector(std::from_range, options.paramsBytes)));
  return checkpoint;
}

} // namespace

Located locate(const ModelFile &file, const ParamsChoice &choice) {
  if (isModule(file))
    return ModuleFile{file};
  if (!isModelArchive(file))
    throwError(REMX_ERROR_FORMAT, "{}: this is neither an archive nor a module; it seems to be {}",
               file.name(), format::identify(file.data().bytes));
  return locateIn(unwrap(listArchive(file)), choice);
}

Located locate(const fs::path &path, const Options &options) {
  if (options.symbolBytes.data())
    return checkpointInMemory(path, options);
  const ParamsChoice &choice = options.params;
  if (auto listing = listFolderOrPrefix(path))
    return locateIn(*listing, choice);

  ModelFile file = ModelFile::open(path);
  if (isModule(file) || isModelArchive(file) || path.extension() == ".gz")
    return locate(file, choice);
  Listing siblings = listFolder(path.parent_path());
  if (!isParams(file))
    return checkpointOf(file, siblings, choice);

  if (!choice.path.empty() || choice.epoch)
    throwError(REMX_ERROR_ARGUMENT, "{}: these are weights, so params and epoch do not apply",
               file.name());
  siblings.params = {{path}};
  siblings.modules.clear();
  return locateIn(siblings, {path});
}

ModelFile locateParams(const fs::path &path, const ParamsChoice &choice) {
  std::optional<Listing> listing = listFolderOrPrefix(path);
  if (!listing) {
    ModelFile file = ModelFile::open(path);
    if (!isModelArchive(file))
      return file;
    listing = unwrap(listArchive(file));
  }
  if (!choice.path.empty())
    return openNamedParams(choice.path, *listing);
  return valueOrThrow(chooseParams(listing->params, *listing, choice.epoch), REMX_ERROR_IO).open();
}

format::Blob pack(const Checkpoint &checkpoint) {
  std::vector<ModelFile> members{{"model-symbol.json", checkpoint.symbol.data()}};
  if (checkpoint.params)
    members.emplace_back(checkpoint.epoch ? fmt::format("model-{:04}.params", *checkpoint.epoch)
                                          : "model.params",
                         checkpoint.params->data());
  if (checkpoint.shapes)
    members.emplace_back("model-shapes.json", checkpoint.shapes->data());
  return writeArchive(members);
}

} // namespace remx::jit
