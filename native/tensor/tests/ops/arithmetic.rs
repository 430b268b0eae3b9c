use tenon_cpu::Cpu;
use tenon_tensor::DType::{self, *};
use tenon_tensor::kernel::{BinaryOp, UnaryOp};
use tenon_tensor::ops::axes::Axes;
use tenon_tensor::ops::{
    creation, einsum, linalg, norms, products, quantiles, random, reduce, statistics,
};
use tenon_tensor::{Scalar, Shape};

use crate::{check, counting, of, refused};

#[test]
fn an_op_with_a_number_keeps_the_memory_order_of_a_small_tensor() {
    let x = counting(F32, &[4, 6]).permute(&[1, 0]);
    let doubled = x.binary_scalar(BinaryOp::Multiply, Scalar::Int(2)).unwrap();
    assert_eq!(doubled.layout().strides(), x.layout().strides());
}

#[test]
fn each_elementwise_op_gives_the_dtype_of_its_rule_or_is_refused() {
    for (a, b) in DType::reals().flat_map(|a| DType::reals().map(move |b| (a, b))) {
        let (x, y) = (counting(a, &[2, 1]), counting(b, &[3]));
        for &op in BinaryOp::ALL {
            let wanted =
                op.rule().computes_in(a, b).map(|it| format!("{}[2, 3]", op.rule().gives(it)));
            assert_eq!(x.binary(op, &y).ok().map(|it| it.describe()), wanted, "{op:?} {a} {b}");
        }
        for &op in UnaryOp::ALL.iter().filter(|_| a == b) {
            let wanted = op.rule().computes_in(a, a).map(|it| op.rule().gives(it));
            assert_eq!(x.unary(op).ok().map(|it| it.dtype()), wanted, "{op:?} {a}");
        }
    }
}

#[test]
fn a_number_takes_the_dtype_of_the_tensor_unless_it_is_of_a_higher_kind() {
    let x = counting(U8, &[2]);
    check(x.binary_scalar(BinaryOp::Add, Scalar::Int(255)), "uint8[2]", &[255.0, 0.0]);
    check(x.binary_scalar(BinaryOp::Add, Scalar::Float(0.5)), "float64[2]", &[0.5, 1.5]);
    check(x.binary_scalar(BinaryOp::Less, Scalar::Int(256)), "bool[2]", &[1.0, 1.0]);
    refused(x.binary_scalar(BinaryOp::Add, Scalar::Int(256)), "out of range for uint8");
    refused(counting(I8, &[2]).binary_scalar(BinaryOp::Pow, Scalar::Int(-1)), "negative power");
}

#[test]
fn creation_keeps_to_its_bounds() {
    let cpu = Cpu::get();
    check(creation::linspace(cpu, F32, 0.0, 1.0, 3, true), "float32[3]", &[0.0, 0.5, 1.0]);
    check(
        creation::eye(cpu, I8, Shape::from_slice(&[2, 2]), 1),
        "int8[2, 2]",
        &[0.0, 1.0, 0.0, 0.0],
    );
    let [start, stop, step] = [0, 300, 100].map(Scalar::Int);
    refused(creation::arange(cpu, I8, start, stop, step), "out of range for int8");
    check(random::integers(cpu, 1, 0, I16, Shape::from_slice(&[2]), 7, 8), "int16[2]", &[7.0, 7.0]);
}

#[test]
fn reductions_widen_integers_and_refuse_an_extreme_of_nothing() {
    let x = counting(I8, &[2, 3]);
    check(reduce::sum(&x, Axes::one(0).kept()), "int64[1, 3]", &[3.0, 5.0, 7.0]);
    check(reduce::argmax(&x, Axes::ALL), "int64[]", &[5.0]);
    check(
        reduce::cumulative_sum(&x.narrow(0, 1, 1), 1, true),
        "int64[1, 4]",
        &[0.0, 3.0, 7.0, 12.0],
    );
    check(reduce::prod(&counting(F16, &[0]), Axes::ALL), "float16[]", &[1.0]);
    refused(reduce::max(&counting(F32, &[0]), Axes::ALL), "axis 0 is empty");
    refused(reduce::sum(&x, Axes::of([1, -1])), "axis 1 is repeated");
}

#[test]
fn statistics_and_norms_survive_extreme_values() {
    let infinity = f64::INFINITY;
    let x = of(&[1.0, 2.0, infinity, infinity], &[4]);
    check(quantiles::quantile(&x, vec![0.5], false, Axes::ALL), "float64[]", &[infinity]);
    check(statistics::var(&counting(I32, &[3]), Axes::ALL, 1.0), "float64[]", &[1.0]);
    let norm = norms::vector_norm(&of(&[3e200, 4e200], &[2]), Axes::ALL, 2.0).unwrap();
    check(norm.binary_scalar(BinaryOp::Divide, Scalar::Float(1e200)), "float64[]", &[5.0]);
}

#[test]
fn products_broadcast_and_promote() {
    let (a, b) = (counting(I8, &[2, 1, 2]), counting(F32, &[2]));
    check(products::matmul(&a, &b), "float32[2, 1]", &[1.0, 3.0]);
    refused(products::matmul(&a, &counting(I8, &[3])), "the inner sizes 2 and 3 differ");
    check(einsum::einsum("ii".into(), &[counting(I32, &[2, 2])]), "int32[]", &[3.0]);
}

#[test]
fn solvers_take_a_default_tolerance_and_name_the_matrix_that_fails() {
    let a = of(&[2.0f32, 0.0, 0.0, 1e-3], &[2, 2]);
    check(linalg::solve(&a, &of(&[4.0f32, 1e-3], &[2])), "float32[2]", &[2.0, 1.0]);
    check(linalg::matrix_rank(&a, None, None), "int64[]", &[2.0]);
    check(linalg::matrix_rank(&a, Some(0.1), None), "int64[]", &[1.0]);
    check(linalg::det(&counting(F64, &[2, 2])), "float64[]", &[-2.0]);
    refused(linalg::inv(&of(&[1.0, 0.0], &[2, 1, 1])), "matrix 1 of the batch is singular");
}
