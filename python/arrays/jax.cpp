// JAX arrays. JAX has no current stream to join, so a call waits for its inputs and for its result.
#include "arrays/dlpack.hpp"
#include "arrays/framework.hpp"
#include "arrays/numpy.hpp"

namespace tilewave::python {
namespace {

class Jax final : public Framework {
 public:
  void describe(nb::handle array, const Parameter& parameter, Operand& operand) const override {
    describe_producer(array, parameter, operand);
    operand.read_only = true;
  }

  // JAX reserves most of a GPU for its own allocator, so results come from there. Writing to one is safe
  // because nothing else has seen it yet.
  void allocate(const Layout& layout, nb::handle like, Operand& result) const override {
    const nb::object array = empty_beside_(like, tuple_of(layout.shape), numpy_dtype_of(layout.dtype));
    describe_producer(array, {"jax", "the result"}, result);
    result.owner = array;
  }

  std::optional<std::uint64_t> write_count(nb::handle /*array*/) const override { return 0; }

  bool is_stream_ordered() const override { return false; }

 private:
  nb::object empty_beside_ = nb::module_::import_("tilewave._jax").attr("empty_beside");
};

}  // namespace

const Framework* make_jax_framework() { return new Jax; }

}  // namespace tilewave::python
