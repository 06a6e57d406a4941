#pragma once

#include "isobin/pipeline/crew.hpp"

namespace isobin::pipeline {

/// Gives bins to every axis of `plan`, the crew's own, that has none, by passes over all steps on all ranks.
void find_automatic_axes(Plan& plan, Crew& crew);

} // namespace isobin::pipeline
