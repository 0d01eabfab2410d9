#include "runtime/native/native.hpp"

#include <algorithm>
#include <cstdlib>
#include <list>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/pool.hpp"
#include "circledet/error.hpp"
#include "runtime/native/band.hpp"
#include "runtime/native/team.hpp"

namespace circledet {
namespace native {
namespace {

/// The memory of one call.
struct Workspace {
    std::list<Plan> plans;  ///< The last used first.
    std::unique_ptr<std::uint8_t, decltype(&cv::fastFree)> memory{nullptr, cv::fastFree};
    std::ptrdiff_t bytes = 0;
};

class NativeRuntime final : public Runtime {
public:
    NativeRuntime(const Model& model, const Ranges& ranges, std::vector<Step> steps, int threads,
                  const Kernels& kernels)
        : kernels_(kernels),
          steps_(std::move(steps)),
          filters_(filters_of(model, ranges, steps_, kernels)),
          team_(threads) {}

    void run(const NetworkImage& image, std::vector<Tensor>& outputs) const override {
        const auto work = workspaces_.borrow();
        const Plan& plan = plan_in(*work, image.padded);
        outputs.resize(std::ranges::max(steps_, {}, &Step::output).output + 1);
        for (std::size_t i = 0; i < steps_.size(); ++i) {
            if (steps_[i].output < 0) continue;
            const cv::Size size = plan.maps[i].size;
            Tensor& output = outputs[steps_[i].output];
            output.shape = {steps_[i].channels, size.height, size.width};
            output.values.resize(static_cast<std::size_t>(steps_[i].channels) * size.area());
        }
        const Pass pass{kernels_, steps_, filters_, plan, image, outputs, work->memory.get()};
        Team::Frame frame(team_);
        for (const Stage& stage : plan.stages)
            frame.for_each(stage.bands, [&](int band, int thread) { run_band(pass, stage, band, thread); });
    }

private:
    const Plan& plan_in(Workspace& work, cv::Size size) const {
        constexpr std::size_t most_plans = 16;
        const auto known = std::ranges::find(work.plans, size, &Plan::size);
        if (known != work.plans.end()) {
            work.plans.splice(work.plans.begin(), work.plans, known);
            return work.plans.front();
        }
        Plan plan = plan_for(steps_, size, kernels_.lanes, team_.size());
        const std::ptrdiff_t bytes = plan.shared_bytes + team_.size() * plan.local_bytes;
        if (bytes > work.bytes) {
            work.memory.reset(static_cast<std::uint8_t*>(cv::fastMalloc(bytes)));
            work.bytes = bytes;
        }
        if (work.plans.size() == most_plans) work.plans.pop_back();
        return work.plans.emplace_front(std::move(plan));
    }

    Kernels kernels_;
    std::vector<Step> steps_;
    std::vector<Filter> filters_;
    mutable Pool<Workspace> workspaces_;
    mutable Team team_;
};

}  // namespace
}  // namespace native

std::string native_obstacle(const Model& model) {
    return native::steps_of(model).obstacle;
}

native::Kernels chosen_kernels() {
    const std::vector<native::Kernels> sets = native::supported_kernels();
    const char* name = std::getenv("CIRCLEDET_KERNELS");  // NOLINT(concurrency-mt-unsafe)
    if (name == nullptr || *name == 0) return sets.front();
    std::vector<std::string_view> names;
    for (const native::Kernels& set : sets) {
        if (set.name == name) return set;
        names.push_back(set.name);
    }
    throw Error(fmt::format("on this CPU, CIRCLEDET_KERNELS must be one of {}, but is \"{}\"",
                            fmt::join(names, ", "), name));
}

std::unique_ptr<Runtime> open_native(const Model& model, const Ranges& ranges, int threads,
                                     const native::Kernels& kernels) {
    native::Steps lowered = native::steps_of(model);
    if (!lowered.obstacle.empty())
        throw Error("the native engine cannot run this model, since " + lowered.obstacle);
    return std::make_unique<native::NativeRuntime>(model, ranges, std::move(lowered.steps), threads, kernels);
}

}  // namespace circledet
