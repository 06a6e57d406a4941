#include "peers.hpp"

#include <boost/compute/algorithm/exclusive_scan.hpp>
#include <boost/compute/algorithm/reduce.hpp>
#include <boost/compute/algorithm/sort.hpp>

namespace isobin::bench {

OpenClLibrary boost_compute(cl_command_queue queue) {
    namespace compute = boost::compute;
    return [commands = compute::command_queue(queue)](Work work, cl_mem input, cl_mem output,
                                                      std::size_t length) mutable {
        const compute::buffer input_buffer(input);
        const compute::buffer output_buffer(output);
        const auto from = compute::make_buffer_iterator<cl_uint>(input_buffer);
        const auto to = compute::make_buffer_iterator<cl_uint>(output_buffer);
        if (work == Work::reduce) {
            compute::reduce(from, from + length, to, commands);
        } else if (work == Work::scan) {
            compute::exclusive_scan(from, from + length, to, commands);
        } else {
            compute::sort(to, to + length, commands);
        }
    };
}

} // namespace isobin::bench
