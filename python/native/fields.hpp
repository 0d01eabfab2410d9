#pragma once

#include <string>
#include <vector>

#include <nanobind/nanobind.h>

#include "circledet/finding.hpp"

// Results as the keyword arguments of the classes in circledet/_fruit.py.

namespace circledet::python {

using Fields = nanobind::typed<nanobind::dict, nanobind::str, nanobind::any>;

Fields fields_of(const FruitRecord& record, const std::vector<std::string>& classes);
Fields fields_of(const Finding& finding, const std::vector<std::string>& classes);

}  // namespace circledet::python
