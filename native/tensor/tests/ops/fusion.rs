//! Random programs give the same bits fused as they do op by op.

use proptest::prelude::*;
use tenon_tensor::DType::*;
use tenon_tensor::fusion::{Fused, Trace};
use tenon_tensor::kernel::{BinaryOp, UnaryOp};
use tenon_tensor::ops::axes::Axes;
use tenon_tensor::ops::subscript::{self, Item};
use tenon_tensor::ops::{assembly, elementwise, products, random, reduce, views};
use tenon_tensor::{DType, Result, Scalar, Tensor};

use crate::Cpu;

type Function<'a> = &'a dyn Fn(&[Tensor]) -> Vec<Tensor>;

fn noise(seed: i64, dtype: DType, shape: &[usize]) -> Tensor {
    let values = random::normal(Cpu::get(), seed, 0, F64, shape.into()).unwrap();
    values.binary_scalar(BinaryOp::Multiply, Scalar::Int(3)).unwrap().into_dtype(dtype).unwrap()
}

/// Traces on one set of values, and runs on another. Returns the steps that a run takes.
fn agree(function: Function, forms: &[(DType, Vec<usize>)]) -> usize {
    let inputs =
        |seed| Vec::from_iter((seed..).zip(forms).map(|(i, (t, shape))| noise(i, *t, shape)));
    let (fused, trace) = (Fused::default(), Trace::start(&inputs(0)).unwrap());
    fused.learn(&trace, &function(&trace.inputs), Vec::new()).unwrap();
    assert!(fused.steps(&trace.inputs).is_some());
    let found = fused.run(&inputs(10), &[]).unwrap().expect("no op looks at values");
    for (found, wanted) in found.iter().zip(function(&inputs(10))) {
        assert_eq!(found.describe(), wanted.describe());
        let bits = |x: &Tensor| {
            let values = x.to_vec::<f64>().unwrap().into_iter();
            Vec::from_iter(values.map(|value| (!value.is_nan()).then_some(value.to_bits())))
        };
        assert!(bits(found) == bits(&wanted), "a result of {} differs", found.describe());
    }
    fused.steps(&inputs(10)).unwrap()
}

fn apply(kind: u8, detail: usize, [a, b]: [&Tensor; 2]) -> Result<Tensor> {
    use BinaryOp::*;
    let binary = [Add, Multiply, Subtract, Divide, Maximum, Less, LogicalAnd][detail % 7];
    let axis = Axes::one(detail as i64 % 2).kept();
    match kind {
        0..4 => a.binary(binary, b),
        4 => a.binary_scalar(binary, Scalar::Float(0.5)),
        5 | 6 => a.unary(UnaryOp::ALL[detail % UnaryOp::ALL.len()]),
        7 => elementwise::select(b, a, b),
        8 => elementwise::astype(a, [F16, BF16, F32, F64, I32, Bool][detail % 6]),
        9 => reduce::sum(a, if detail.is_multiple_of(3) { Axes::ALL.kept() } else { axis }),
        10 => reduce::max(a, axis),
        11 => views::flip(a, Axes::one(detail as i64 % 2)),
        12 => a.reshape(&[a.len()])?.unary(UnaryOp::Abs)?.reshape(a.shape()),
        13 => subscript::set(a, vec![Item::Integer(0)], &b.narrow(0, 0, 1)),
        _ => Ok(assembly::concat(&[a.clone(), b.clone()], 0)?.narrow(0, 1, a.shape()[0])),
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(1500))]
    #[test]
    fn any_program_agrees(
        program in prop::collection::vec((0..15u8, 0..500usize, 0..4usize, 0..9usize), 1..40),
        shape in prop::sample::select(vec![[1, 1], [3, 5], [40, 33], [2, 4100], [700, 3]]),
        kept in prop::collection::vec(0..40usize, 0..4),
    ) {
        let function = |inputs: &[Tensor]| {
            let mut values = [inputs, &[noise(99, F32, &shape)]].concat();
            for &(kind, detail, a, b) in &program {
                let recent = |back: usize| &values[values.len() - 1 - back % values.len()];
                values.extend(apply(kind, detail, [recent(a), recent(b)]));
            }
            let chosen = kept.iter().map(|place| place % values.len()).chain([values.len() - 1]);
            chosen.map(|place| values[place].clone()).collect()
        };
        agree(&function, &[(F32, vec![1, shape[1]]), (F16, shape.into()), (F32, shape.into())]);
    }
}

#[test]
fn a_chain_and_the_reduction_that_ends_it_are_one_step() {
    let forms = [(F32, vec![300, 500]), (F32, vec![500])];
    let chain = |x: &[Tensor]| {
        let sum = x[0].binary(BinaryOp::Multiply, &x[1]).unwrap().binary(BinaryOp::Add, &x[0]);
        sum.unwrap().unary(UnaryOp::Tanh).unwrap()
    };
    assert_eq!(agree(&|x| vec![chain(x)], &forms), 1);
    for axes in [Axes::ALL, Axes::one(0), Axes::one(1)] {
        assert_eq!(agree(&|x| vec![reduce::sum(&chain(x), axes.clone()).unwrap()], &forms), 1);
    }
    for (axis, width) in [(0, 3), (0, 10), (0, 63), (1, 5), (1, 20)] {
        let table = [(F32, vec![70_001, width]), (F32, vec![width])];
        for total in [reduce::sum, reduce::max] {
            assert_eq!(agree(&|x| vec![total(&chain(x), Axes::one(axis)).unwrap()], &table), 1);
        }
    }
    let both = |x: &[Tensor]| {
        let (first, _unused) = (chain(x), x[0].unary(UnaryOp::Exp));
        vec![first.unary(UnaryOp::Exp).unwrap(), first]
    };
    assert_eq!(agree(&both, &forms), 1);
    assert_eq!(agree(&|x| vec![products::matmul(&chain(x), &x[1]).unwrap()], &forms), 2);
}
