//! A program of its own, since the memory limit is the whole process's.

use tenon_backend::Scalar;
use tenon_cpu::Cpu;
use tenon_tensor::DType::{self, BF16, F16, F32, I8, I32, U8};
use tenon_tensor::Tensor;
use tenon_tensor::ops::{einsum, nn, products, views};

const SIDE: usize = 1024;

fn ones(dtype: DType, rows: usize) -> Tensor {
    Tensor::full(Cpu::get(), dtype, &[rows, SIDE], Scalar::Int(1)).unwrap()
}

#[test]
fn a_narrow_weight_is_never_converted_as_a_whole() {
    for (narrow, wide) in [(F16, F32), (BF16, F32), (I8, I32), (U8, I32)] {
        // There is room for the weight, but not for a second one, even of its own dtype.
        Cpu::get().configure(2, Some(2 * SIDE * SIDE * narrow.size()));
        let weight = ones(narrow, SIDE);
        assert!(weight.cast(wide).is_err());
        for weight in [views::matrix_transpose(&weight).unwrap(), weight] {
            for (dtype, rows) in
                [narrow, wide].into_iter().flat_map(|it| [(it, 1), (it, 5), (it, 40), (it, 70)])
            {
                let x = ones(dtype, rows);
                let check = |product: tenon_tensor::Result<Tensor>| {
                    let product = product.unwrap_or_else(|e| panic!("{rows} of {dtype}: {e}"));
                    assert_eq!(
                        product.narrow(0, 0, 1).narrow(1, 0, 1).to_vec::<f64>().unwrap(),
                        [SIDE as f64]
                    );
                };
                check(products::matmul_as(&x, &weight, wide));
                if dtype.widened() == wide {
                    check(nn::linear(&x, &weight, None));
                    check(products::tensordot(&x, &weight, &[1], &[1]));
                }
                if dtype.is_float() {
                    check(einsum::einsum("ik,jk->ij".into(), &[x, weight.clone()]));
                }
            }
        }
    }
}
