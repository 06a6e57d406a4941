#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace isobin::test {

/// A fresh folder that is removed with all it holds.
class ScratchDirectory {
public:
    ScratchDirectory();
    ScratchDirectory(const ScratchDirectory&) = delete;
    ScratchDirectory& operator=(const ScratchDirectory&) = delete;
    ~ScratchDirectory();

    [[nodiscard]] const std::filesystem::path& path() const noexcept { return path_; }
    [[nodiscard]] std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

private:
    std::filesystem::path path_;
};

/// `relative` under the folder of real data that ISOBIN_SHARED names. Without that variable, prints
/// that the test is skipped and returns nothing.
[[nodiscard]] std::optional<std::filesystem::path> shared_file(const std::string& relative);

void write_text(const std::filesystem::path& path, const std::string& text);
[[nodiscard]] std::string read_text(const std::filesystem::path& path);

} // namespace isobin::test
