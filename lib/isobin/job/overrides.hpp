#pragma once

#include "isobin/job/job_file.hpp"
#include "isobin/job/setting.hpp"

namespace isobin::job {

/// Writes the flags into a job's settings, and removes the file's keys that conflict with them. Afterwards
/// "histogram" is a list of at least one table. Throws JobError.
void apply_overrides(Setting& root, const Overrides& overrides);

} // namespace isobin::job
