#pragma once

#include <list>
#include <mutex>

namespace circledet {

/// Keeps the buffers of calls for later ones. Unlike thread-local ones, there are never more of them than
/// calls that ran at the same time.
template <class T>
class Pool {
public:
    /// One of the values, until this goes out of scope.
    class Loan {
    public:
        explicit Loan(Pool& pool) : pool_(pool) {
            const std::scoped_lock lock(pool.mutex_);
            if (pool.idle_.empty()) pool.idle_.emplace_back();
            held_.splice(held_.begin(), pool.idle_, pool.idle_.begin());
        }
        Loan(const Loan&) = delete;
        Loan& operator=(const Loan&) = delete;
        ~Loan() {
            const std::scoped_lock lock(pool_.mutex_);
            pool_.idle_.splice(pool_.idle_.begin(), held_);
        }

        T& operator*() const { return held_.front(); }
        T* operator->() const { return &held_.front(); }

    private:
        Pool& pool_;
        mutable std::list<T> held_;
    };

    Loan borrow() { return Loan(*this); }

private:
    std::mutex mutex_;
    std::list<T> idle_;
};

}  // namespace circledet
