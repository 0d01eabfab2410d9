#include "train/torch/learner.hpp"

#include <algorithm>
#include <cmath>
#include <string>

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/TensorOperators.h>
#include <ATen/core/grad_mode.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/zeros.h>
#include <omp.h>
#include <torch/csrc/autograd/autograd.h>

#include "circledet/error.hpp"
#include "train/torch/forward.hpp"
#include "train/torch/loss.hpp"
#include "train/torch/optimise.hpp"

namespace circledet {
namespace {

/// Emulated bf16 is slower than fp32.
bool cpu_has_bf16() {
#ifdef __x86_64__
    return __builtin_cpu_supports("avx512bf16");
#else
    return false;
#endif
}

template <class T>
at::Tensor borrow(const T* values, at::IntArrayRef shape) {
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): LibTorch has no constant tensors.
    return at::from_blob(const_cast<T*>(values), shape, at::CppTypeToScalarType<T>::value);
}

std::vector<float> to_vector(const at::Tensor& tensor) {
    const at::Tensor plain = tensor.detach().cpu().contiguous();
    return {plain.data_ptr<float>(), plain.data_ptr<float>() + plain.numel()};
}

/// Calls `body` with a function that cuts one piece from any flat tensor, until `whole` is covered. On a CPU
/// the pieces fit the cache, so that many operations on them read the memory once.
template <class Body>
void for_each_piece(const at::Tensor& whole, const Body& body) {
    const std::int64_t total = whole.numel();
    const std::int64_t size = whole.is_cpu() ? 1 << 16 : total;
    at::parallel_for(0, (total + size - 1) / size, 1, [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t first = begin * size; first < end * size; first += size)
            body([&](const at::Tensor& flat) { return flat.slice(0, first, std::min(first + size, total)); });
    });
}

/// Each target of the batch as one tensor, with the crops along its first axis.
std::map<std::string, at::Tensor> stacked(const std::vector<Targets>& crops, at::Device device) {
    std::map<std::string, at::Tensor> targets;
    for (const auto& [name, first] : crops.at(0)) {
        std::vector<at::Tensor> parts;
        parts.reserve(crops.size());
        for (const Targets& crop : crops) parts.push_back(borrow(crop.at(name).values.data(), first.shape));
        targets[name] = at::stack(parts).to(device);
    }
    return targets;
}

}  // namespace

/// All weights lie in one flat tensor, those that learn first. So the optimiser, the average and the
/// exchange between ranks are each a few operations, whatever the number of layers.
struct Learner::Tensors {
    struct Entry {
        WeightSlot slot;
        std::int64_t offset = 0;
    };

    Network network;
    LearnerOptions options;
    at::Device device = at::kCPU;
    at::ScalarType precision = at::kFloat;
    std::vector<Entry> entries;
    std::vector<at::Tensor> learned;  ///< Views of `flat` for the first entries.
    std::map<std::string, at::Tensor> by_name;

    at::Tensor flat;
    at::Tensor average;
    // These cover only the weights that learn.
    at::Tensor gradient;
    at::Tensor moment1;
    at::Tensor moment2;
    at::Tensor rate;   ///< Each weight's share of the learning rate.
    at::Tensor decay;  ///< Its weight decay, which for AdamW is times that share.

    /// An entry's part of a flat tensor. Kernels lie channels-last.
    static at::Tensor view(const at::Tensor& of, const Entry& entry) {
        const std::vector<std::int64_t>& shape = entry.slot.shape;
        const at::Tensor part = of.narrow(0, entry.offset, entry.slot.count());
        return shape.size() == 4 ? part.view({shape[0], shape[2], shape[3], shape[1]}).permute({0, 3, 1, 2})
                                 : part.view(shape);
    }

    [[nodiscard]] Weights unpack(const at::Tensor& from, const std::string& prefix = "") const {
        Weights weights;
        for (const Entry& entry : entries) {
            if (entry.offset < from.numel())
                weights[prefix + entry.slot.name] = {entry.slot.shape, to_vector(view(from, entry))};
        }
        return weights;
    }

    void pack(const Weights& weights, const at::Tensor& into, const std::string& prefix = "") const {
        for (const Entry& entry : entries) {
            if (entry.offset >= into.numel()) break;
            const auto found = weights.find(prefix + entry.slot.name);
            if (found == weights.end() || std::ssize(found->second.values) != entry.slot.count()) {
                throw Error("the tensor " + prefix + entry.slot.name + " is missing, or has the wrong size");
            }
            view(into, entry).copy_(borrow(found->second.values.data(), entry.slot.shape));
        }
    }
};

void require_cuda() {
    if (!at::hasCUDA())
        throw Error("CUDA was asked for, but this LibTorch is a CPU build or finds no GPU; see docs/gpu.md");
}

Learner::Learner(const Network& network, const Weights& weights, const LearnerOptions& options)
    : tensors_(std::make_unique<Tensors>(network, options)) {
    Tensors& t = *tensors_;
    if (options.cuda) require_cuda();
    if (options.threads > 0) at::set_num_threads(options.threads);
    omp_set_dynamic(0);  // OpenCV turns this on, and oneDNN must get the threads that it plans for.
    t.device = options.cuda ? at::kCUDA : at::kCPU;
    t.precision = options.allow_bf16 && (options.cuda || cpu_has_bf16()) ? at::kBFloat16 : at::kFloat;

    std::vector<WeightSlot> slots = weight_slots(network);
    const auto learns = [&](const WeightSlot& slot) {
        return slot.learned() && !is_frozen(network[slot.layer], options.frozen_stages);
    };
    std::ranges::stable_partition(slots, learns);
    std::int64_t total = 0;
    std::int64_t learned = 0;
    for (const WeightSlot& slot : slots) {
        t.entries.push_back({slot, total});
        // cuDNN's kernels fault on a weight that does not start on a vector's boundary.
        constexpr std::int64_t alignment = 64;
        total += (slot.count() + alignment - 1) / alignment * alignment;
        if (learns(slot)) learned = total;
    }
    t.flat = at::zeros({total}, t.device);
    t.pack(weights, t.flat);
    t.average = t.flat.clone();
    for (at::Tensor* each : {&t.gradient, &t.moment1, &t.moment2, &t.rate, &t.decay})
        *each = at::zeros({learned}, t.device);
    for (const Tensors::Entry& entry : t.entries) {
        // variable_data() gives each view a version counter of its own, as autograd expects of separate
        // weights.
        const at::Tensor& weight = t.by_name[entry.slot.name] = Tensors::view(t.flat, entry).variable_data();
        if (!learns(entry.slot)) continue;
        t.learned.push_back(weight.requires_grad_());
        const double rate = network[entry.slot.layer].stage > 0 ? options.backbone_rate : 1;
        Tensors::view(t.rate, entry).fill_(rate);
        if (entry.slot.role != WeightSlot::Role::kernel) continue;
        const Layer& layer = network[entry.slot.layer];
        if (options.optimiser == Optimiser::adamw) {
            Tensors::view(t.decay, entry).fill_(rate * options.weight_decay);
        } else if (layer.groups == 1 ||
                   layer.stage == 0) {  // TensorFlow spares a backbone's depthwise kernels.
            Tensors::view(t.decay, entry).fill_(options.weight_decay);
        }
    }
}

Learner::~Learner() = default;

Losses Learner::compute_gradient(const Batch& batch, const Head& head, const LossConfig& config,
                                 const Learner* teacher) {
    Tensors& t = *tensors_;
    const at::Tensor images =
        borrow(batch.pixels.data(), {std::ssize(batch.targets), batch.side, batch.side, 3}).to(t.device);
    LossInput input{
        forward(t.network, t.by_name, images, {true, t.options.frozen_stages, t.precision, batch.number}),
        stacked(batch.targets, t.device), config};
    if (teacher != nullptr) {
        const at::NoGradGuard no_gradient;
        const Tensors& other = *teacher->tensors_;
        input.taught = forward(other.network, other.by_name, images, {.precision = t.precision});
    }
    const LossTerms terms = std::visit([&](const auto& kind) { return kind.loss(input); }, head);

    at::Tensor total = at::zeros({}, t.device);
    for (const auto& [name, term] : terms) total = total + term;
    const std::vector<at::Tensor> gradients = torch::autograd::grad({total}, t.learned);
    for (std::size_t i = 0; i < gradients.size(); ++i)
        Tensors::view(t.gradient, t.entries[i]).copy_(gradients[i]);
    Losses losses;
    for (const auto& [name, term] : terms) losses[name] = term.item<float>();
    return losses;
}

void Learner::average_across(const std::function<void(std::span<float>)>& average) {
    const Tensors& t = *tensors_;
    const std::int64_t learned = t.gradient.numel();
    const at::Tensor rest = t.flat.slice(0, learned);
    const at::Tensor both = at::cat({t.gradient, rest}).cpu();
    average({both.data_ptr<float>(), static_cast<std::size_t>(both.numel())});
    t.gradient.copy_(both.slice(0, 0, learned));
    rest.copy_(both.slice(0, learned));
}

bool Learner::gradient_is_finite() const {
    return std::isfinite(tensors_->gradient.sum().item<float>());
}

void Learner::update(double learning_rate, std::int64_t step) {
    const Tensors& t = *tensors_;
    const auto steps = static_cast<double>(step);
    for_each_piece(t.gradient, [&](const auto& piece) {
        optimise(t.options.optimiser,
                 {piece(t.flat), piece(t.gradient), piece(t.moment1), piece(t.moment2), piece(t.rate),
                  piece(t.decay)},
                 learning_rate, steps);
    });
    // The average forgets quickly at first, so that a short run does not remember its start.
    t.average.lerp_(t.flat, 1 - std::min(t.options.averaging, steps / (steps + 10)));
}

std::vector<Tensor> Learner::predict(std::span<const std::uint8_t> pixels, int width, int height) const {
    const at::NoGradGuard no_gradient;
    const Tensors& t = *tensors_;
    std::vector<Tensor> outputs;
    for (const at::Tensor& output :
         forward(t.network, t.by_name, borrow(pixels.data(), {1, height, width, 3}).to(t.device), {}))
        outputs.push_back({output[0].sizes().vec(), to_vector(output)});
    return outputs;
}

Weights Learner::weights() const {
    return tensors_->unpack(tensors_->flat);
}

Weights Learner::averaged_weights() const {
    return tensors_->unpack(tensors_->average);
}

Weights Learner::gradient() const {
    return tensors_->unpack(tensors_->gradient);
}

Weights Learner::state() const {
    const Tensors& t = *tensors_;
    Weights state = t.unpack(t.average, "average/");
    state.merge(t.unpack(t.moment1, "moment1/"));
    state.merge(t.unpack(t.moment2, "moment2/"));
    return state;
}

void Learner::restore(const Weights& state) {
    const Tensors& t = *tensors_;
    t.pack(state, t.average, "average/");
    t.pack(state, t.moment1, "moment1/");
    t.pack(state, t.moment2, "moment2/");
}

bool Learner::uses_bf16() const {
    return tensors_->precision == at::kBFloat16;
}

}  // namespace circledet
