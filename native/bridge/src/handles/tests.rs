use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;

use tenon_tensor::kernel::BinaryOp;

use super::*;

fn filled(value: i64, len: usize) -> Tensor {
    Tensor::from_slice(devices::cpu(), &vec![value; len], &[len]).unwrap()
}

fn values(id: i64) -> Result<Vec<i64>> {
    Ok(operand(id, || "")?.to_vec()?)
}

fn add(a: i64, b: i64) -> Result<i64> {
    apply([a, b], || "add", |[a, b]| Ok(Some(a.binary(BinaryOp::Add, b)?)))
}

/// Runs `body` on a thread of another stripe than this one's.
fn elsewhere<T: Send>(body: impl Fn() -> T + Sync) -> T {
    let own = stripe();
    let attempt = || (stripe() != own).then(&body);
    let spawn = |_| std::thread::scope(|scope| scope.spawn(attempt).join().unwrap());
    (0..1000).find_map(spawn).unwrap()
}

#[test]
fn threads_that_race_to_use_and_close_see_the_right_tensor_or_none() {
    let ids: [AtomicI64; 8] = Default::default();
    let successes = AtomicI64::new(0);
    let work = |thread: usize| {
        for round in 0..4000 {
            let (mine, other) = ((round + thread) % ids.len(), round * 3 % ids.len());
            remove(ids[mine].swap(insert(filled(mine as i64, 20)).unwrap(), Relaxed));
            let id = ids[other].load(Relaxed);
            let factor = round as i64 % 2 + 1;
            let doubled = || add(id, id).map(|sum| (values(sum).unwrap(), remove(sum)).0);
            match if factor == 1 { values(id) } else { doubled() } {
                Ok(values) => {
                    assert_eq!(values, [factor * other as i64; 20]);
                    successes.fetch_add(1, Relaxed);
                }
                Err(failure) => assert!(matches!(failure, Failure::State(_))),
            }
        }
    };
    // More threads than stripes, so that some share one.
    std::thread::scope(|scope| (0..40).for_each(|thread| drop(scope.spawn(move || work(thread)))));
    assert!(successes.into_inner() > 4000);
    for id in ids.map(AtomicI64::into_inner) {
        remove(id);
        for stripe in 0..tenon_tensor::memory::STRIPES {
            let mut slab = slab::lock(stripe);
            let own = aliases::resolve(&slab, stripe, id);
            assert!(slab.find(own).is_none());
        }
    }
}

#[test]
fn a_tensor_that_is_closed_during_an_op_lasts_until_its_end() {
    for id in [insert(filled(7, 4)).unwrap(), elsewhere(|| insert(filled(7, 4)).unwrap())] {
        let body = |[a, b]: &[Tensor; 2]| {
            assert_ne!(remove(id), 0);
            assert!(values(id).is_err());
            // These would take its slot and its storage, were those free.
            let other = insert(filled(1, 4))?;
            remove(add(other, other)?);
            remove(other);
            Ok(Some(a.binary(BinaryOp::Add, b)?))
        };
        assert_eq!(values(apply([id, id], || "", body).unwrap()).unwrap(), [14; 4]);
        assert_eq!(remove(id), 0);
    }
}

#[test]
fn a_freed_tensor_is_not_written_while_a_view_of_it_lives() {
    let (one, base) = (insert(filled(1, 4)).unwrap(), filled(5, 4));
    let view = insert(base.narrow(0, 0, 4)).unwrap();
    remove(insert(base).unwrap());
    assert_eq!(values(add(one, one).unwrap()).unwrap(), [2; 4]);
    assert_eq!(values(view).unwrap(), [5; 4]);
}

#[test]
fn a_result_has_its_own_layout_and_dtype_in_the_place_of_a_freed_view() {
    let floats = Tensor::from_slice(devices::cpu(), &[0f32; 8], &[2, 4]).unwrap();
    let (place, view) = (floats.host_bytes().unwrap().as_ptr(), floats.slice(1, 3, 2, -1));
    drop(floats);
    let ramp = insert(Tensor::from_slice(devices::cpu(), &[1i64, 2, 3, 4], &[4]).unwrap()).unwrap();
    let spare = tenon_tensor::Spare::of(view).ok();
    let ramp = operand(ramp, || "").unwrap();
    let sum = tenon_tensor::Spare::offer(spare, || ramp.binary(BinaryOp::Add, &ramp)).unwrap();
    assert_eq!(
        (sum.describe(), sum.to_vec::<i64>().unwrap()),
        ("int64[4]".into(), vec![2, 4, 6, 8])
    );
    assert_eq!(sum.host_bytes().unwrap().as_ptr(), place);
}

#[test]
fn operands_whose_aliases_displace_each_other_are_both_right() {
    let made = |value| insert(filled(value, 2)).unwrap();
    let ids = elsewhere(|| Vec::from_iter((0..=slab::ALIASES as i64).map(made)));
    let entry = |at: usize| ids[at] as usize % slab::ALIASES;
    let mut pairs = (0..ids.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
    let (a, b) = pairs.find(|&(a, b)| entry(a) == entry(b)).unwrap();
    for _ in 0..3 {
        assert_eq!(values(add(ids[a], ids[b]).unwrap()).unwrap(), [(a + b) as i64; 2]);
    }
}

#[test]
fn an_object_is_no_tensor_and_outlives_its_handle_only_in_a_call() {
    let id = insert_object(7u8).unwrap();
    assert!(operand(id, || "").is_err() && object::<u16>(id, "it").is_err());
    let in_use = elsewhere(|| object::<u8>(id, "it").unwrap());
    remove(id);
    assert!(matches!(object::<u8>(id, "it"), Err(Failure::State(_))));
    assert_eq!(Arc::into_inner(in_use), Some(7));
}

#[test]
fn an_op_that_fails_or_panics_gives_back_what_it_borrowed() {
    let (tensor, id) = (insert(filled(1, 2)).unwrap(), insert_object(7u8).unwrap());
    let in_use = object::<u8>(id, "it").unwrap();
    let run = |ids, body: fn(&u8, &[Tensor]) -> _| apply_object((id, "it"), ids, "", body);
    assert!(matches!(run([tensor, NULL], |_, _| Ok(None)), Err(Failure::Argument(_))));
    assert!(matches!(run([tensor; 2], |_, _| Err(Failure::Thrown)), Err(Failure::Thrown)));
    assert!(std::panic::catch_unwind(|| run([tensor; 2], |_, _| panic!("planted"))).is_err());
    assert_eq!(run([tensor; 2], |_, _| Ok(None)).unwrap(), 0);
    remove(id);
    assert_eq!(Arc::into_inner(in_use), Some(7));
    with_draft(tensor, |_, _| Ok(())).unwrap();
}

#[test]
fn adam_w_writes_in_place_under_new_ids_even_what_other_threads_have_used() {
    let floats = |value: f32| Tensor::from_slice(devices::cpu(), &[value; 40], &[40]).unwrap();
    let old = [1.0, 0.0, 0.0].map(|value| insert(floats(value)).unwrap());
    let read = |id| {
        operand(id, || "")
            .map(|x| (x.host_bytes().unwrap().as_ptr().addr(), x.to_vec::<f32>().unwrap()))
    };
    let place = elsewhere(|| read(old[0]).unwrap().0);
    let step = || {
        overwrite(&old, |state| {
            let options = [0.25, 0.5, 0.75, 0.0, 0.0];
            Ok(tenon_tensor::ops::training::adam_w_in_place(
                state.as_chunks_mut().0,
                &[floats(2.0)],
                1,
                options,
            )?)
        })
    };
    let in_use = operand(old[2], || "").unwrap();
    assert!(!step().unwrap());
    drop(in_use);
    assert!(step().unwrap());
    assert_eq!(read(successor(old[0])).unwrap(), (place, vec![0.75; 40]));
    assert!(old.iter().all(|&id| read(id).is_err() && remove(id) == 0));
}
