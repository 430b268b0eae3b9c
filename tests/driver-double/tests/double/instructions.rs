//! Instructions at their edges, against values worked out from the PTX manual.

use crate::gpu::{Gpu, last_fault};

/// What each thread leaves in `%r2`.
fn values(gpu: &Gpu, body: &str, threads: u32) -> Vec<u32> {
    let data = gpu.upload(&[0; 64]);
    let body = format!("{body} st.global.u32 [%rd1], %r2;");
    assert_eq!(gpu.run(&body, threads, data), 0, "{:?}", last_fault());
    gpu.download(data, threads as usize)
}

#[test]
fn scalar_instructions() {
    let gpu = Gpu::new("");
    for (body, expected) in [
        ("mul.hi.s32 %r2, -2, 3;", u32::MAX),
        ("mul.hi.u32 %r2, -2, 3;", 2),
        ("mul.hi.u64 %rd2, -1, -1; cvt.u32.u64 %r2, %rd2;", u32::MAX - 1),
        ("shr.s32 %r2, -8, 40;", u32::MAX),
        ("shr.u32 %r2, -8, 1;", 0x7FFF_FFFC),
        ("shl.b32 %r2, 1, 32;", 0),
        ("rem.s32 %r2, -7, 2;", u32::MAX),
        ("bfe.s32 %r2, 0xF0, 4, 4;", u32::MAX),
        ("bfi.b32 %r2, 0xF, 0x1001, 4, 2;", 0x1031),
        ("prmt.b32 %r2, 0x83020100, 0x07060504, 0xB410;", 0xFF04_0100),
        ("shf.l.wrap.b32 %r2, 0x80000001, 0x80000001, 33;", 3),
        ("add.cc.u32 %r3, -1, 1; addc.u32 %r2, 0, 0;", 1),
        ("sub.cc.u32 %r3, 0, 1; subc.u32 %r2, 5, 0;", 4),
        ("mov.b64 %rd2, {1, 2}; mov.b64 {_, %r2}, %rd2;", 2),
        ("cvt.s32.s8 %r2, 0x80;", 0xFFFF_FF80),
        ("cvt.rzi.s32.f32 %r2, 0f7F800000;", 0x7FFF_FFFF),
        ("cvt.rni.s32.f32 %r2, 0f40200000;", 2),
        ("cvt.rn.f16.f64 %r2, 0d3FF0020000000001;", 0x3C01),
        ("cvt.rz.f32.u32 %r2, -1;", 0x4F7F_FFFF),
        ("add.rn.f32 %r2, 0f3F800000, 0f80000001;", 0x3F80_0000),
        ("add.rz.f32 %r2, 0f3F800000, 0f80000001;", 0x3F7F_FFFF),
        ("fma.rp.f32 %r2, 0f00000001, 0f00000001, 0f3F800000;", 0x3F80_0001),
        ("mul.ftz.f32 %r2, 0f80000001, 0f7F000000;", 0x8000_0000),
        ("min.f32 %r2, 0f7FC00000, 0f3F800000;", 0x3F80_0000),
        ("setp.ne.f32 %p0, 0f7FC00000, 0f00000000; selp.u32 %r2, 1, 0, %p0;", 0),
        ("setp.neu.f32 %p0, 0f7FC00000, 0f00000000; selp.u32 %r2, 1, 0, %p0;", 1),
    ] {
        assert_eq!(values(&gpu, body, 1), [expected], "{body}");
    }
}

#[test]
fn shuffles_stay_within_their_warp_and_segment() {
    let gpu = Gpu::new("");
    let check = |shuffle: &str, source: fn(u32) -> u32| {
        let expected: Vec<_> = (0..64).map(source).collect();
        assert_eq!(values(&gpu, &format!("shfl.sync.{shuffle}, -1;"), 64), expected, "{shuffle}");
    };
    check("bfly.b32 %r2|%p0, %r0, 5, 31", |t| t ^ 5);
    check("down.b32 %r2, %r0, 3, 31", |t| if t % 32 < 29 { t + 3 } else { t });
    check("up.b32 %r2, %r0, 3, 0", |t| if t % 32 >= 3 { t - 3 } else { t });
    check("idx.b32 %r2, %r0, 2, 0x181F", |t| t / 8 * 8 + 2);
}

#[test]
fn shared_atomics_do_not_race() {
    let body = "st.shared.u32 [%r1], 0; bar.sync 0; atom.shared.add.u32 %r3, [tile], %r0;
                bar.sync 0; ld.shared.u32 %r2, [tile];";
    assert_eq!(values(&Gpu::new(""), body, 64), [63 * 32; 64]);
}

const FRAGMENT: &str = "{%r1, %r2, %r3, %r4, %r5, %r6, %r7, %r8}";

#[test]
fn a_fragment_keeps_its_matrix_but_not_its_layout() {
    let gpu = Gpu::new("");
    let body = format!(
        "wmma.load.c.sync.aligned.row.m16n16k16.global.f32 {FRAGMENT}, [%rd0], 16;
         wmma.store.d.sync.aligned.col.m16n16k16.global.f32 [%rd0+1024], {FRAGMENT}, 16;
         st.global.u32 [%rd1+2048], %r1;"
    );
    let held = [(); 2].map(|()| {
        let data = gpu.upload(&Vec::from_iter(0..544));
        assert_eq!(gpu.run(&body, 32, data), 0, "{:?}", last_fault());
        let words = gpu.download(data, 544);
        assert_eq!(words[256..512], Vec::from_iter((0..256).map(|i| i % 16 * 16 + i / 16)));
        words[512..].to_vec()
    });
    assert_ne!(held[0], held[1]);
    assert_ne!(gpu.run(&body, 31, gpu.upload(&[0; 544])), 0);
    assert!(last_fault().unwrap().contains("only 31 lanes reach the wmma"));
}
