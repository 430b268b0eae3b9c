use super::*;

const ISAS: [Isa; 2] = [Isa { fma: false }, Isa { fma: true }];

/// The greatest error in ULPs over a spread of all `float32` values in `range`.
fn worst(range: [f32; 2], ours: impl Fn(f32, Isa) -> f32, exact: impl Fn(f64) -> f64) -> f64 {
    let all = (0..u32::MAX).step_by(9973).map(f32::from_bits);
    let error = |x: f32, isa| {
        let (got, want) = (ours(x, isa), exact(x.into()));
        let ulp = f64::from((want as f32).abs().next_up() - (want as f32).abs());
        let same = got == want as f32 || (got.is_nan() && want.is_nan());
        if same { 0.0 } else { (f64::from(got) - want).abs() / ulp }
    };
    let inputs = all.filter(|x| (range[0]..=range[1]).contains(x));
    let errors = inputs.flat_map(|x| ISAS.map(|isa| error(x, isa)));
    errors.max_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap()
}

#[test]
fn float32_functions_keep_their_bounds() {
    let (all, turns) = ([f32::MIN, f32::MAX], [-SINE_RANGE, SINE_RANGE]);
    let exact_gelu = |x: f64| 0.5 * x * libm::erfc(-x / std::f64::consts::SQRT_2);
    let results = [
        ("exp", worst(all, exp, f64::exp), 1.5),
        ("log", worst(all, log, f64::ln), 1.5),
        ("tanh", worst(all, tanh, f64::tanh), 3.0),
        ("sigmoid", worst(all, sigmoid, |x| 1.0 / (1.0 + (-x).exp())), 3.0),
        ("erf", worst(all, erf, libm::erf), 2.0),
        ("gelu", worst([-2.0, f32::MAX], gelu, exact_gelu), 10.0),
        ("expm1", worst(all, expm1, f64::exp_m1), 2.5),
        ("sinh", worst(all, sinh, f64::sinh), 2.5),
        ("cosh", worst(all, cosh, f64::cosh), 2.5),
        ("log2", worst(all, log2, f64::log2), 2.5),
        ("log10", worst(all, log10, f64::log10), 2.5),
        ("log1p", worst(all, log1p, f64::ln_1p), 2.5),
        ("asinh", worst(all, asinh, libm::asinh), 2.5),
        ("acosh", worst([1.0, f32::MAX], acosh, libm::acosh), 2.5),
        ("atanh", worst(all, atanh, libm::atanh), 2.5),
        ("asin", worst(all, asin, f64::asin), 2.5),
        ("acos", worst(all, acos, f64::acos), 2.5),
        ("atan", worst(all, |x, isa| atan2(x, 1.0, isa), f64::atan), 2.5),
        ("atan2", worst(all, |x, isa| atan2(0.7, x, isa), |x| f64::from(0.7f32).atan2(x)), 2.5),
        ("tan", worst(turns, |x, isa| sine(x, 0.0, isa) / sine(x, 0.5, isa), f64::tan), 2.5),
        ("sin", worst(turns, |x, isa| sine(x, 0.0, isa), f64::sin), 1.0),
        ("cos", worst(turns, |x, isa| sine(x, 0.5, isa), f64::cos), 1.0),
    ];
    assert!(results.iter().all(|(_, error, bound)| error <= bound), "{results:?}");
}

type Function<T> = fn(T, Isa) -> T;
type Row<T> = (&'static str, Function<T>, fn(f64) -> f64);

fn functions<T: Real>() -> [Row<T>; 15] {
    [
        ("exp", exp, f64::exp),
        ("log", log, f64::ln),
        ("tanh", tanh, f64::tanh),
        ("expm1", expm1, f64::exp_m1),
        ("sinh", sinh, f64::sinh),
        ("cosh", cosh, f64::cosh),
        ("log2", log2, f64::log2),
        ("log10", log10, f64::log10),
        ("log1p", log1p, f64::ln_1p),
        ("asinh", asinh, libm::asinh),
        ("acosh", acosh, |x| if x < 1.0 { f64::NAN } else { libm::acosh(x) }),
        ("atanh", atanh, libm::atanh),
        ("asin", asin, f64::asin),
        ("acos", acos, f64::acos),
        ("atan", |x, isa| atan2(x, number(1.0), isa), f64::atan),
    ]
}

/// The signs of zeros count, and an infinity must be one.
fn assert_near(name: &str, x: impl std::fmt::Debug, got: f64, want: f64) {
    let is_near =
        got.to_bits().abs_diff(want.to_bits()) <= 4 && got.is_finite() == want.is_finite();
    assert!(is_near || (got.is_nan() && want.is_nan()), "{name} of {x:?}: {got} for {want}");
}

const EDGES: [f64; 9] =
    [0.0, 5e-324, f64::MIN_POSITIVE, 0.5, 1.0, 710.4, f64::MAX, f64::INFINITY, f64::NAN];

fn edges() -> impl Iterator<Item = f64> {
    EDGES.into_iter().flat_map(|x| [x, x.next_down(), x.next_up()]).flat_map(|x| [x, -x])
}

#[test]
fn float64_functions_stay_within_4_ulps_of_the_c_library() {
    let spread = (0..u64::MAX).step_by(0x0000_9e37_79b9_7f4b).map(f64::from_bits);
    let wide = (-74_500..71_100).map(|i| f64::from(i) * 0.010_000_3);
    let near_one = (-50_000..50_000).map(|i| f64::from(i) * 0.000_030_000_7);
    for x in spread.chain(wide).chain(near_one).chain(edges()) {
        for (isa, (name, ours, theirs)) in
            ISAS.into_iter().flat_map(|isa| functions().map(|row| (isa, row)))
        {
            assert_near(name, x, ours(x, isa), theirs(x));
        }
    }
}

#[test]
fn float32_functions_give_zeros_infinities_and_nans_where_they_should() {
    for x in edges().map(|x| x as f32).chain([f32::MAX, 89.4, -89.4, 89.5, 1e-45]) {
        for (isa, (name, ours, theirs)) in
            ISAS.into_iter().flat_map(|isa| functions::<f32>().map(|row| (isa, row)))
        {
            let (got, want) = (ours(x, isa), theirs(x.into()) as f32);
            if !(want.is_normal() && got.is_normal()) {
                assert_near(name, x, got.into(), want.into());
            }
        }
    }
}

#[test]
fn atan2_finds_each_quadrant_and_edge() {
    let values = || edges().chain((-40..40).map(|i| f64::from(i) * 0.137));
    for (y, x) in values().flat_map(|y| values().map(move |x| (y, x))) {
        ISAS.iter().for_each(|&isa| assert_near("atan2", (y, x), atan2(y, x, isa), y.atan2(x)));
    }
}

#[test]
fn float32_powers_are_within_an_ulp_and_follow_c_at_the_edges() {
    let usual = (-60..60).flat_map(|i| [i as f32, i as f32 * 0.137, 1.0 + i as f32 * 1e-7]);
    let large = [8_388_607.5, 16_777_215.0, -16_777_216.0, f32::MAX, 1e-45];
    let values = Vec::from_iter(edges().map(|x| x as f32).chain(usual).chain(large));
    for (&a, &b) in values.iter().flat_map(|a| values.iter().map(move |b| (a, b))) {
        for (got, want) in ISAS.map(|isa| (pow(a, b, isa), libm::pow(a.into(), b.into()) as f32)) {
            let is_near = got.to_bits().abs_diff(want.to_bits()) <= 1;
            assert!(is_near || (got.is_nan() && want.is_nan()), "{a}^{b}: {got} for {want}");
        }
    }
    assert_eq!(
        [(2.0, 10.0), (10.0, 7.0), (-3.0, 5.0)].map(|(a, b)| pow(a, b, ISAS[1])),
        [1024.0, 1e7, -243.0]
    );
}

#[test]
fn float64_angles_are_exact_beside_each_quarter_turn() {
    let turns = (0..63_000).map(|i| f64::from(i) * std::f64::consts::FRAC_PI_2);
    let angles = turns.flat_map(|x| [x, x.next_up(), -x, x + 0.785, x * 1e-4]);
    for (x, isa) in angles.chain([f64::NAN]).flat_map(|x| ISAS.map(|isa| (x, isa))) {
        let [sine, cosine] = sin_cos(x, isa);
        assert_near("sin", x, sine, libm::sin(x));
        assert_near("cos", x, cosine, libm::cos(x));
        assert_near("tan", x, sine / cosine, libm::tan(x));
    }
}

#[test]
fn the_logarithm_of_a_whole_power_is_whole() {
    for isa in ISAS {
        for power in -307..=308 {
            let x: f64 = format!("1e{power}").parse().unwrap();
            assert_eq!(log10(x, isa), f64::from(power));
            assert!(!(x as f32).is_normal() || log10(x as f32, isa) == power as f32, "{x}");
        }
        for power in -1074..=1023 {
            let x = libm::ldexp(1.0, power);
            assert_eq!(log2(x, isa), f64::from(power));
            assert!(!(x as f32).is_normal() || log2(x as f32, isa) == power as f32, "{x}");
        }
    }
}
