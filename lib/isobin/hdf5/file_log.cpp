#include "isobin/hdf5/file_log.hpp"

#include <utility>

namespace isobin::hdf5 {
namespace {

thread_local std::set<std::filesystem::path>* open_log = nullptr;

} // namespace

FileLog::FileLog(std::set<std::filesystem::path>& files) : outer_(std::exchange(open_log, &files)) {}

FileLog::~FileLog() {
    open_log = outer_;
}

void FileLog::note(const std::filesystem::path& file) {
    if (open_log != nullptr) {
        open_log->insert(std::filesystem::absolute(file));
    }
}

} // namespace isobin::hdf5
