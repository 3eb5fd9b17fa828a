// Living with streams that are being captured into CUDA graphs.
#pragma once

#include <memory>

#include "cuda/runtime/context.hpp"

namespace tilewave::cuda {

/// The graph that `stream` is being captured into, or null. The stream's context must be current.
GraphHandle graph_being_captured(const Driver& api, StreamHandle stream);

/// Keeps `resource` until the graph, its copies, its executables and their queued launches are all gone.
void keep_for_graph(const Driver& api, GraphHandle graph, std::shared_ptr<const void> resource);

/// Lets go of what was kept for graphs that are now gone. The driver reports those on a thread that may not
/// free anything, so whoever takes more of a GPU calls this.
void release_after_graphs() noexcept;

}  // namespace tilewave::cuda
