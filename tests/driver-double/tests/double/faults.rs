//! Each kind of fault, planted. Where it can be, beside the same code without the fault.

use cuda_double::api::*;

use crate::cu;
use crate::gpu::{Gpu, assert_caught, enter, kernel, last_fault, result};

const INCREMENT: &str =
    "ld.global.u32 %r2, [%rd1]; add.u32 %r2, %r2, 1; st.global.u32 [%rd1], %r2;";

#[track_caller]
fn assert_kernel_faults(body: &str, code: u32, kind: &str) {
    let gpu = Gpu::new("");
    assert_eq!(gpu.run(body, 64, gpu.upload(&[0; 64])), code);
    assert_caught(kind);
}

#[test]
fn one_thread_too_many_is_out_of_bounds_and_the_error_sticks() {
    let gpu = Gpu::new("");
    let data = gpu.upload(&[5; 7]);
    assert_eq!(gpu.run(INCREMENT, 7, data), 0);
    assert_eq!(gpu.download(data, 7), [6; 7]);
    assert_eq!(gpu.run(INCREMENT, 8, data), 700);
    assert_caught("OutOfBounds");
    assert!(last_fault().unwrap().contains("in thread 7"));
    assert_eq!(result(|out| cu!(code cuMemAlloc_v2(out, 4))), Err(700));
}

#[test]
fn stores_before_the_start_and_beyond_shared_memory() {
    assert_kernel_faults("st.global.u32 [%rd0+-4], %r0;", 700, "OutOfBounds");
    assert_kernel_faults("st.shared.u32 [%r1+4], %r0;", 700, "OutOfBounds");
}

#[test]
fn misaligned_loads() {
    assert_kernel_faults("ld.global.u32 %r2, [%rd0+2];", 716, "Misaligned");
    assert_kernel_faults("ld.global.v4.u32 {%r2,%r3,%r4,%r5}, [%rd0+8];", 716, "Misaligned");
}

#[test]
fn uninitialised_reads() {
    assert_kernel_faults("ld.shared.u32 %r2, [%r1];", 719, "Uninitialised");
    let gpu = Gpu::new("");
    assert_eq!(gpu.run(INCREMENT, 4, gpu.allocate(4)), 719);
    assert_caught("Uninitialised");
}

#[test]
fn memory_freed_while_a_launch_is_queued() {
    let gpu = Gpu::new("");
    let data = gpu.upload(&[0; 4]);
    assert_eq!(gpu.launch(INCREMENT, [1; 3], 4, 0, data), 0);
    cu!(cuMemFree_v2(data));
    assert_eq!(cu!(code cuStreamSynchronize(gpu.stream)), 700);
    assert_caught("UseAfterFree");
}

#[test]
fn memory_of_another_device() {
    let gpu = Gpu::new("gpus=75,75");
    enter(1);
    let data = gpu.upload(&[0; 4]);
    enter(0);
    assert_eq!(gpu.run(INCREMENT, 4, data), 700);
    assert_caught("WrongDevice");
}

#[test]
fn a_thread_without_a_context() {
    let _gpu = Gpu::new("");
    let allocate = || result(|out| cu!(code cuMemAlloc_v2(out, 4)));
    assert!(allocate().is_ok());
    assert_eq!(std::thread::spawn(allocate).join().unwrap(), Err(201));
    assert_caught("MissingContext");
}

#[test]
fn launches_beyond_the_limits() {
    let gpu = Gpu::new("");
    assert_eq!(gpu.launch("", [1, 65535, 1], 1024, 48 * 1024 - 256, 0), 0);
    for (grid, threads, shared) in
        [([1, 65536, 1], 1, 0), ([0, 1, 1], 1, 0), ([1; 3], 1025, 0), ([1; 3], 1, 48 * 1024 - 255)]
    {
        assert_eq!(gpu.launch("", grid, threads, shared, 0), 1);
        assert_caught("LaunchLimit");
    }
}

#[test]
fn shared_memory_races() {
    let swap = |first: &str, second: &str| {
        format!(
            "st.shared.u32 [%r1], %r0; {first} and.b32 %r2, %r1, 128; ld.shared.u32 %r3, [%r2];
             {second} st.shared.u32 [%r1], %r3; st.global.u32 [%rd1], %r3;"
        )
    };
    let barrier = "bar.sync 0;";
    assert_kernel_faults(&swap("", barrier), 719, "SharedRace");
    assert_kernel_faults(&swap(barrier, ""), 719, "SharedRace");
    assert_kernel_faults("st.shared.u32 [tile], %r0;", 719, "SharedRace");
    let gpu = Gpu::new("");
    let data = gpu.allocate(64);
    assert_eq!(gpu.run(&swap(barrier, barrier), 64, data), 0);
    assert_eq!(gpu.download(data, 64), [[0; 32], [32; 32]].concat());
}

#[test]
fn barriers_and_shuffles_that_only_some_threads_reach() {
    let split = "setp.lt.u32 %p0, %r0, 5;";
    let shuffle = "@%p0 shfl.sync.bfly.b32 %r2, %r0, 1, 31, -1;";
    let barriers = format!("{split} @%p0 bar.sync 0; @!%p0 bar.sync 0;");
    assert_kernel_faults(&barriers, 719, "Divergence");
    assert_kernel_faults(&format!("{split} {shuffle} bar.sync 0;"), 719, "Divergence");
    assert_kernel_faults(&format!("{split} {shuffle}"), 719, "Divergence");
}

#[test]
fn the_host_reads_device_memory_before_a_sync() {
    let gpu = Gpu::new("");
    let data = gpu.upload(&[1]);
    assert_eq!(gpu.launch(INCREMENT, [1; 3], 1, 0, data), 0);
    assert_eq!(cu!(code cuMemcpyDtoH_v2([0; 4].as_mut_ptr(), data, 4)), 719);
    assert_caught("MissingSync");
}

#[test]
fn the_host_touches_pinned_memory_before_a_sync() {
    let gpu = Gpu::new("");
    let data = gpu.upload(&[7]);
    let pinned = result(|out| cu!(code cuMemHostAlloc(out, 4, 0))).unwrap();
    let word = pinned.cast::<u32>();
    cu!(code word.write(7));
    cu!(cuMemcpyDtoHAsync_v2(pinned, data, 4, gpu.stream));
    assert_eq!(cu!(code word.read()), u32::MAX, "an early read finds poison");
    cu!(cuStreamSynchronize(gpu.stream));
    assert_eq!(cu!(code word.read()), 7);

    cu!(cuMemcpyHtoDAsync_v2(data, pinned, 4, gpu.stream));
    cu!(cuMemcpyDtoHAsync_v2(pinned, data, 4, gpu.stream));
    cu!(cuStreamSynchronize(gpu.stream));
    assert_eq!(cu!(code word.read()), 7, "the stream's own order is no fault");

    cu!(cuMemcpyHtoDAsync_v2(data, pinned, 4, gpu.stream));
    cu!(code word.write(8));
    assert_eq!(cu!(code cuStreamSynchronize(gpu.stream)), 719);
    assert_caught("MissingSync");
}

#[test]
fn unknown_instructions_modifiers_and_names() {
    let gpu = Gpu::new("");
    for body in ["frob.u32 %r2, %r0;", "add.sat.s32 %r2, %r0, 1;", "mov.u32 %r9, 1;", "bra away;"] {
        assert_eq!(gpu.load(&kernel(body)), Err(218), "{body}");
        assert_caught("BadPtx");
    }
}
