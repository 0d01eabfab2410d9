#pragma once

#include "heads/ssd_heads.hpp"
#include "zoo/backbones.hpp"

// The four SSDs of the greenhouse benchmark (Magalhães et al., 2021).

namespace circledet {

/// timm's mobilenetv2_100 under SSD's extra layers and predictors.
void ssd_mobilenet_v2(NetworkBuilder& net, const SsdHead& head);

/// The same with TensorFlow-Slim's Inception v2.
void ssd_inception_v2(NetworkBuilder& net, const SsdHead& head);

/// A feature pyramid over `backbone`, and two towers of `depth` layers whose kernels all levels share.
void ssd_fpn(NetworkBuilder& net, const Pyramid& backbone, int depth, const RetinaHead& head);

}  // namespace circledet
