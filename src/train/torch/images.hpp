#pragma once

#include <cstdint>

#include <ATen/Parallel.h>
#include <ATen/core/Tensor.h>

#include "train/torch/loops.hpp"

// Hands the images of a batch to loops on raw memory.

namespace circledet {

inline at::Tensor channels_last(const at::Tensor& x) {
    return x.contiguous(at::MemoryFormat::ChannelsLast);
}

/// One image of a batch, as the loops take it.
inline Pixels image_of(const at::Tensor& x, std::int64_t i) {
    return {static_cast<char*>(x.data_ptr()) + i * (x.numel() / x.size(0)) * x.element_size(),
            x.scalar_type() == at::kBFloat16, static_cast<int>(x.size(2)), static_cast<int>(x.size(3)),
            static_cast<int>(x.size(1))};
}

template <class Body>
void for_each_image(const at::Tensor& x, const Body& body) {
    at::parallel_for(0, x.size(0), 1, [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t i = begin; i < end; ++i) body(i);
    });
}

}  // namespace circledet
