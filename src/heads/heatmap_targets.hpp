#pragma once

#include <span>
#include <utility>
#include <vector>

#include "heads/outline.hpp"
#include "heads/peaks.hpp"

namespace circledet {

/// An object that a crop teaches.
struct Peak {
    Cell cell;  ///< At the centre of its part inside the frame.
    Extent extent;
    int class_id = 0;
};

/// How an object spreads over the cells around its peak: as a Gaussian that is 1 there.
struct Bell {
    double sigma = 0;          ///< In cells.
    int reach = 0;             ///< The same.
    double positive_from = 1;  ///< Cells where the Gaussian reaches this are the object,
    double regress_from = 1;   ///< and those where it reaches this give its shape.
    double weight = 1;         ///< Of the object, in all.
    /// It eases the background of every class, and counts as much against each other class as for its own.
    /// Otherwise an object of many cells would outweigh those of a rare class, which would then never score.
    bool classes_compete = false;
};

/// Draws one crop's targets for a head of heatmaps and regressed values. Each has the shape [rows, columns,
/// maps]:
///   positive  for each class, a cell's weight as an object: in the paper, 1 at a peak;
///   negative  its weight as background: (1 - Y)^beta for the Gaussian Y (TomatoDet, Eq. 3 and 12);
///   values    the offset and size maps;
///   weights   each value's weight in the L1 loss.
class HeatmapTargets {
public:
    HeatmapTargets(int side, int stride, int classes, int value_maps, const LossConfig& loss);

    /// The objects to draw, largest first. Crowds, slivers and objects of doubtful size become neither object
    /// nor background.
    std::vector<Peak> place(std::vector<CropObject> objects, Outline outline);

    /// Returns the cells that regress the object, each with its share of the weight. A cell regresses the
    /// object whose Gaussian is highest there; of equals, the later and smaller, since a larger one has other
    /// cells.
    std::vector<std::pair<Cell, double>> draw(const Peak& peak, const Bell& spread);

    /// Sets what a cell should give: an offset in the first two value maps, and lengths from `first_length`
    /// on.
    void regress(Cell cell, double share, std::array<double, 2> offset, std::span<const double> lengths,
                 int first_length = 0);

    Targets finish() &&;

private:
    void ignore(const Box& pixels);
    [[nodiscard]] std::span<float> at(Tensor& tensor, Cell cell) const;

    int cells_;
    int stride_;
    LossConfig loss_;
    Tensor positive_;
    Tensor negative_;
    Tensor values_;
    Tensor weights_;
    std::vector<double> claimed_;  ///< The highest Gaussian of the objects that regress each cell.
};

}  // namespace circledet
