// Causal multi-head attention over a sequence x of any length.
#pragma once

#include <cmath>
#include <xshape/xshape.hpp>

/// std::sqrt is not constexpr before C++26.
constexpr double square_root(double x) {
  double root = x;
  for (int i = 0; i < 64; ++i) root = (root + x / root) / 2;
  return root;
}

template <int heads, int width>
inline constexpr auto attention = [](const auto& x, const auto& weights) {
  namespace xs = xshape;
  const auto& [wq, wk, wv, wo] = weights;
  const auto project = [&](const auto& w) { return xs::reshape<xs::dyn, heads, width>(xs::matmul(x, w)); };
  const auto scores = xs::einsum<"qhd,khd->hqk">(project(wq), project(wk)) / square_root(width);
  const auto is_past = xs::iota_like<-1>(scores) <= xs::iota_like<-2>(scores);
  const auto focus = xs::softmax<-1>(xs::select(is_past, scores, -INFINITY));
  return xs::matmul(xs::flatten<1>(xs::einsum<"hqk,khd->qhd">(focus, project(wv))), wo);
};
