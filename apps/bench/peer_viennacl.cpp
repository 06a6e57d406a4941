#include "peers.hpp"

#define VIENNACL_WITH_OPENCL
#include <viennacl/linalg/sum.hpp>
#include <viennacl/vector.hpp>

namespace isobin::bench {

OpenClLibrary vienna_cl(cl_context context, cl_device_id device, cl_command_queue queue) {
    viennacl::ocl::setup_context(0, context, device, queue);
    return [](Work work, cl_mem input, cl_mem output, std::size_t length) {
        viennacl::vector<cl_uint> from(input, length);
        if (work == Work::reduce) {
            viennacl::scalar<cl_uint> sum(output, 1);
            sum.handle().opencl_handle().context(viennacl::ocl::current_context());
            viennacl::linalg::sum_impl(from, sum);
        } else {
            viennacl::vector<cl_uint> to(output, length);
            viennacl::linalg::exclusive_scan(from, to);
        }
    };
}

} // namespace isobin::bench
