#include "isobin/generate/fields.hpp"

#include <cmath>
#include <numbers>

namespace isobin::generate {
namespace {

/// The Taylor series of sin(t) / t in t^2, highest power first. It is cut where |t| <= pi / 2 allows.
constexpr std::array<double, 10> sine_series = [] {
    std::array<double, 10> series{};
    double term = 1;
    for (std::size_t k = 0; k < series.size(); ++k) {
        series[series.size() - 1 - k] = term;
        term /= -static_cast<double>((2 * k + 2) * (2 * k + 3));
    }
    return series;
}();

/// Free of branches and calls, so that loops over it vectorise.
inline double sine(double turns) {
    constexpr double rounder = 0x1.8p52;
    const double nearest = turns - ((turns + rounder) - rounder);
    const double folded = std::copysign(0.25 - std::abs(std::abs(nearest) - 0.25), nearest);
    const double angle = 2 * std::numbers::pi * folded;
    double sum = 0;
    for (const double coefficient : sine_series) {
        sum = sum * (angle * angle) + coefficient;
    }
    return sum * angle;
}

} // namespace

double sin_turns(double turns) {
    return sine(turns);
}

FieldFormula::FieldFormula(const Recipe& recipe, char name, std::uint64_t step)
    : noise_(recipe.seed, step << 8 | static_cast<unsigned char>(name)) {
    const auto time = static_cast<double>(step);
    if (name >= 'x') {
        slope_.at(name - 'x') = 1;
    } else if (recipe.data == Data::noise) {
        kind_ = Kind::noise;
        offset_ = name == 'w' ? 0.5 : 0;
    } else if (name == 'w') {
        slope_ = {1, 0, 0};
        offset_ = 1;
    } else if (recipe.data == Data::smooth) {
        kind_ = Kind::wave;
        shift_ = name == 'f'   ? Position{0.11, 0.23, 0.37}
                 : name == 'g' ? Position{0.41, 0.07, 0.19}
                               : Position{};
        shift_[0] += time / 16;
    } else if (name != 'h') {
        slope_ = name == 'f' ? Position{2, 0, 0} : Position{0, 3, 0};
    } else {
        kind_ = recipe.data == Data::linear ? Kind::plane : Kind::distance;
        slope_ = {1, 1, 1};
        shift_ = {-0.5, -0.5, recipe.size.size() == 2 ? 0 : -0.5};
        offset_ = time;
    }
}

void FieldFormula::evaluate(const Sites& sites, std::span<double> out) const {
    const auto fill = [&](auto value_at) {
        const double* x = sites.coordinates[0].data();
        const double* y = sites.coordinates[1].data();
        const double* z = sites.coordinates[2].data();
        for (std::size_t i = 0; i < out.size(); ++i) {
            out[i] = value_at(x[i], y[i], z[i]);
        }
    };
    switch (kind_) {
    case Kind::noise:
        for (std::size_t i = 0; i < out.size(); ++i) {
            out[i] = offset_ + noise_.at(sites.first + i);
        }
        return;
    case Kind::wave:
        return fill([s = shift_](double x, double y, double z) {
            return sine(x + s[0]) * sine(y + s[1] + 0.25) + sine(y + s[1]) * sine(z + s[2] + 0.25) +
                   sine(z + s[2]) * sine(x + s[0] + 0.25);
        });
    case Kind::plane:
        return fill([s = slope_, offset = offset_](double x, double y, double z) {
            return s[0] * x + s[1] * y + s[2] * z + offset;
        });
    case Kind::distance:
        return fill([s = shift_, offset = offset_](double x, double y, double z) {
            return std::sqrt((x + s[0]) * (x + s[0]) + (y + s[1]) * (y + s[1]) + (z + s[2]) * (z + s[2])) +
                   offset;
        });
    }
}

} // namespace isobin::generate
