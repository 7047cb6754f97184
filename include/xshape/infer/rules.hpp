// Every rule, under its public name. A rule is a constexpr function from shapes and attributes to a Result. It takes
// valid shapes, ignores their layouts, and gives a valid row-major shape.
#pragma once

#include "xshape/infer/algebra.hpp"
#include "xshape/infer/collective.hpp"
#include "xshape/infer/control.hpp"
#include "xshape/infer/convolution.hpp"
#include "xshape/infer/dot.hpp"
#include "xshape/infer/elementwise.hpp"
#include "xshape/infer/gather.hpp"
#include "xshape/infer/reduce.hpp"
#include "xshape/infer/reshape.hpp"
#include "xshape/infer/slice.hpp"

namespace xshape::infer {

using detail::rules::all_gather;
using detail::rules::all_reduce;
using detail::rules::all_to_all;
using detail::rules::all_to_all_tuple;
using detail::rules::batch_norm_grad;
using detail::rules::batch_norm_inference;
using detail::rules::batch_norm_training;
using detail::rules::binary;
using detail::rules::bitcast;
using detail::rules::bitcast_convert;
using detail::rules::broadcast;
using detail::rules::broadcast_in_dim;
using detail::rules::call;
using detail::rules::cholesky;
using detail::rules::clamp;
using detail::rules::collective_permute;
using detail::rules::compare;
using detail::rules::concatenate;
using detail::rules::conditional;
using detail::rules::convert;
using detail::rules::convolution;
using detail::rules::copy;
using detail::rules::dot;
using detail::rules::dot_general;
using detail::rules::dynamic_slice;
using detail::rules::dynamic_update_slice;
using detail::rules::fft;
using detail::rules::gather;
using detail::rules::get_dimension_size;
using detail::rules::get_tuple_element;
using detail::rules::iota;
using detail::rules::map;
using detail::rules::pad;
using detail::rules::reduce;
using detail::rules::reduce_precision;
using detail::rules::reduce_scatter;
using detail::rules::reduce_window;
using detail::rules::reshape;
using detail::rules::reverse;
using detail::rules::rng_bit_generator;
using detail::rules::scatter;
using detail::rules::select;
using detail::rules::select_and_scatter;
using detail::rules::set_dimension_size;
using detail::rules::slice;
using detail::rules::sort;
using detail::rules::topk;
using detail::rules::transpose;
using detail::rules::triangular_solve;
using detail::rules::tuple;
using detail::rules::tuple_select;
using detail::rules::unary;
using detail::rules::while_loop;

}  // namespace xshape::infer
