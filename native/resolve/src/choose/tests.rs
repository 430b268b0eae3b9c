use std::path::PathBuf;

use proptest::prelude::*;
use proptest::sample::select;
use tenon_report::{Finding, code};

use super::*;
use crate::candidate::Member;
use crate::table::Component::*;
use crate::table::Os;
use crate::version::Span;
use crate::version::Version;

/// A copy of `component` from the toolkit `release`, in the install of this rank.
fn copy(component: Component, rank: usize, (major, minor): (u32, u32)) -> Candidate {
    let abi = Version::parse(&major.to_string()).unwrap();
    let name = format!("lib{}.so.{major}", component.spec().stem);
    let install = PathBuf::from(format!("/install{rank}"));
    let path = install.join(format!("{name}.{minor}"));
    let linked = component.spec().links_to.iter().filter(|it| **it != NvJitLink || major >= 12);
    let linked = linked.map(|it| Want { component: *it, abi: Some(abi.clone()), required: true });
    let late = component.spec().opens_late.iter().map(|it| Want::any(it.0, false));
    Candidate {
        component,
        version: Version::parse(&format!("{major}.{minor}.0")),
        cuda: if component == Cudnn {
            Span::major(major)
        } else {
            Span::exactly(Release::new(major, minor))
        },
        main: Member { name, real: path.clone(), path },
        companions: Vec::new(),
        needs: linked.chain(late).collect(),
        abi,
        defect: None,
        install,
        route: "test".into(),
        rank,
        loader_rank: None,
    }
}

fn requiring(components: &[Component]) -> Demand {
    Demand {
        wants: components.iter().map(|it| Want::any(*it, true)).collect(),
        ..Demand::default()
    }
}

fn loaded(candidate: &Candidate) -> Loaded {
    Loaded { name: candidate.main.name.clone(), path: candidate.main.real.clone() }
}

fn ranks(candidates: &[Candidate], demand: &Demand) -> Vec<usize> {
    choose(candidates, demand).set.values().map(|it| it.rank).collect()
}

fn reason(candidates: &[Candidate], demand: &Demand) -> Finding {
    let choice = choose(candidates, demand);
    let situation = Situation { choice, demand, searched: "here", os: Os::Linux };
    situation.lack(&situation.choice.missing[0])
}

#[test]
fn the_search_order_decides_between_equals() {
    let all = [copy(Nvrtc, 0, (11, 8)), copy(Nvrtc, 1, (12, 4))];
    assert_eq!(ranks(&all, &requiring(&[Nvrtc])), [0]);
}

#[test]
fn one_whole_install_beats_an_earlier_part_of_one() {
    let all = [copy(Nvrtc, 0, (12, 1)), copy(Nvrtc, 1, (12, 4)), copy(Cublas, 1, (12, 4))];
    assert_eq!(ranks(&all, &requiring(&[Nvrtc, Cublas])), [1, 1]);
}

#[test]
fn an_nvrtc_whose_ptx_the_driver_reads_is_preferred() {
    let all = [copy(Nvrtc, 0, (12, 4)), copy(Nvrtc, 1, (12, 2))];
    let on = |minor| Demand { driver: Some(Release::new(12, minor)), ..requiring(&[Nvrtc]) };
    assert_eq!(ranks(&all, &on(2)), [1]);
    assert_eq!(choose(&all, &on(2)).losers[0].1, Loss::FitsWorse);
    assert_eq!(ranks(&all, &on(4)), [0]);
    assert_eq!(ranks(&all, &on(0)), [0], "either still makes cubins");
}

#[test]
fn a_toolkit_must_support_the_gpu_and_should_know_it() {
    let all = [copy(Cublas, 0, (13, 0)), copy(Cublas, 1, (12, 4)), copy(Cublas, 2, (12, 8))];
    let on = |sm| Demand { sms: vec![sm], ..requiring(&[Cublas]) };
    assert_eq!(ranks(&all, &on(61)), [1]);
    assert_eq!(ranks(&all[1..], &on(120)), [2]);
    assert_eq!(reason(&all[..1], &on(61)).code, code::GPU_UNSUPPORTED);

    // Another library may still ask for it, but Tenon's backend does better without.
    assert_eq!(ranks(&all[1..2], &on(120)), [1]);
    let own = Demand { needs_machine_code: true, ..on(120) };
    assert!(reason(&all[1..2], &own).summary.contains("has no code for sm_120"));
}

#[test]
fn a_release_newer_than_the_table_is_usable() {
    let all = [copy(Nvrtc, 0, (14, 1)), copy(Nvrtc, 1, (13, 0))];
    let demand =
        Demand { driver: Some(Release::new(14, 1)), sms: vec![140], ..requiring(&[Nvrtc]) };
    assert_eq!(ranks(&all, &demand), [0]);
}

#[test]
fn nvjitlink_is_never_older_than_its_user() {
    let all =
        [copy(NvJitLink, 0, (12, 0)), copy(Cusparse, 0, (12, 4)), copy(NvJitLink, 1, (12, 6))];
    let demand = requiring(&[Cusparse]);
    assert_eq!(ranks(&all, &demand), [0, 1]);
    assert_eq!(
        reason(&all[..2], &demand).summary,
        "cuSPARSE 12.4.0 needs nvJitLink 12.4 or later, but found nvJitLink 12.0.0"
    );
    let too_late = Demand { loaded: vec![loaded(&all[0])], ..demand };
    assert_eq!(reason(&all, &too_late).code, code::MIXED_INSTALLS);
}

#[test]
fn the_major_version_in_use_is_kept() {
    let all = [copy(Cublas, 0, (12, 4)), copy(Cublas, 1, (11, 8)), copy(Cudart, 1, (11, 8))];
    let demand = Demand { loaded: vec![loaded(&all[2])], ..requiring(&[Cublas]) };
    assert_eq!(ranks(&all, &demand), [1]);
}

#[test]
fn a_limit_takes_no_library_of_unknown_release_on_trust() {
    let all = [Candidate { cuda: Span::major(12), ..copy(Cublas, 0, (12, 4)) }];
    let limited = |text| {
        let limit = Limit { allowed: Span::parse(text).unwrap(), source: "the setting" };
        Demand { limits: vec![limit], ..requiring(&[Cublas]) }
    };
    assert_eq!(ranks(&all, &limited("12")), [0]);
    assert!(reason(&all, &limited("12.4")).evidence[0].contains("not known to be CUDA 12.4"));
}

#[test]
fn advice_names_a_wheel_that_exists() {
    let advice = |major, minor| {
        let demand = Demand { driver: Some(Release::new(major, minor)), ..requiring(&[Nvrtc]) };
        reason(&[], &demand).fixes[0].split('"').nth(1).unwrap().to_owned()
    };
    assert_eq!(advice(11, 4), "nvidia-cuda-nvrtc-cu11");
    assert_eq!(advice(12, 7), "nvidia-cuda-nvrtc-cu12==12.6.*");
    assert_eq!(advice(13, 0), "nvidia-cuda-nvrtc==13.0.*");
}

const SOME_RELEASES: [(u32, u32); 6] = [(11, 2), (11, 8), (12, 0), (12, 4), (13, 0), (14, 1)];

fn candidates(most: usize) -> impl Strategy<Value = Vec<Candidate>> {
    let release = select(&SOME_RELEASES[..]);
    let one = (select(Component::all().to_vec()), 0..4usize, release, prop::bool::weighted(0.1));
    prop::collection::vec(one, 0..most).prop_map(|drawn| {
        let mut all: Vec<Candidate> = Vec::new();
        for (component, install, release, is_defective) in drawn {
            let defect = is_defective.then(|| Finding::error(code::FILE_DAMAGED, "damaged"));
            // Installs share ranks, as those under /usr/local do.
            let next = Candidate { defect, rank: install / 2, ..copy(component, install, release) };
            if all.iter().all(|earlier| earlier.main != next.main) {
                all.push(next);
            }
        }
        all
    })
}

fn machines(most: usize) -> impl Strategy<Value = (Vec<Candidate>, Demand)> {
    let want = (select(Component::all().to_vec()), prop::bool::weighted(0.7));
    let parts = (
        candidates(most),
        prop::collection::vec(want.prop_map(|(it, required)| Want::any(it, required)), 1..4),
        prop::option::weighted(0.3, select(&["11", "12", "12.4", ">=11.8,<13"][..])),
        prop::option::of(select(&SOME_RELEASES[2..])),
        prop::collection::vec(select(&[35, 61, 86, 120][..]), 0..3),
        prop::option::weighted(0.3, any::<prop::sample::Index>()),
    );
    parts.prop_map(|(all, wants, limit, driver, sms, in_use)| {
        let limit = limit.map(|it| Limit { allowed: Span::parse(it).unwrap(), source: "a limit" });
        let in_use = in_use.filter(|_| !all.is_empty()).map(|index| loaded(index.get(&all)));
        let driver = driver.map(|(major, minor)| Release::new(major, minor));
        let (limits, loaded) = (Vec::from_iter(limit), Vec::from_iter(in_use));
        (all, Demand { wants, limits, driver, sms, loaded, ..Demand::default() })
    })
}

/// The rules of a set, stated apart from the code that builds one.
fn is_sound(set: &[&Candidate], demand: &Demand) -> bool {
    set.iter().all(|it| {
        let release = it.cuda.first;
        let is_met = |need: &Want| {
            let other = set.iter().find(|other| other.component == need.component);
            other.is_some_and(|other| other.component != NvJitLink || other.cuda.first >= release)
        };
        it.defect.is_none()
            && release.major == set[0].cuda.first.major
            && demand.driver.is_none_or(|driver| release.major <= driver.major)
            && (demand.sms.is_empty() || demand.sms.iter().any(|sm| *sm >= release.oldest_sm()))
            && demand.limits.iter().all(|limit| limit.allowed.intersect(it.cuda).is_some())
            && demand.loaded.iter().all(|l| l.name != it.main.name || l.path == it.main.real)
            && it.needs.iter().filter(|need| need.required).all(is_met)
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: prop::test_runner::RngSeed::Fixed(4),
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_order_of_the_inputs_never_matters(
        ((all, demand), shuffled) in machines(30)
            .prop_flat_map(|machine| (Just(machine.clone()), Just(machine.0).prop_shuffle()))
    ) {
        let mut reversed = demand.clone();
        reversed.wants.reverse();
        reversed.sms.reverse();
        let (one, other) = (choose(&all, &demand), choose(&shuffled, &reversed));
        prop_assert_eq!((one.set, one.losers, one.missing), (other.set, other.losers, other.missing));
    }

    #[test]
    fn the_set_is_sound_and_all_else_is_accounted_for((all, demand) in machines(30)) {
        let choice = choose(&all, &demand);
        prop_assert!(is_sound(&Vec::from_iter(choice.set.values().copied()), &demand));
        prop_assert_eq!(choice.set.len() + choice.losers.len(), all.len());
        let situation = Situation { choice, demand: &demand, searched: "here", os: Os::Linux };
        for want in &situation.choice.missing {
            let finding = situation.lack(want);
            prop_assert!(!finding.fixes.is_empty() || finding.code == code::FILE_DAMAGED);
        }
    }

    #[test]
    fn a_complete_set_is_found_whenever_there_is_one((all, demand) in machines(11)) {
        let exists = (0..1u32 << all.len()).any(|members| {
            let set: Vec<_> = (0..all.len()).filter(|i| members >> i & 1 == 1).map(|i| &all[i]).collect();
            let count = |component| set.iter().filter(|it| it.component == component).count();
            set.iter().all(|it| count(it.component) == 1)
                && demand.wants.iter().all(|want| !want.required || count(want.component) == 1)
                && is_sound(&set, &demand)
        });
        prop_assert_eq!(choose(&all, &demand).missing.is_empty(), exists);
    }

    #[test]
    fn loading_a_set_leads_to_the_same_set_again((all, demand) in machines(30)) {
        let first = choose(&all, &demand);
        let mut after = demand.clone();
        after.loaded.extend(first.set.values().map(|it| loaded(it)));
        prop_assert_eq!(choose(&all, &after).set, first.set);
    }
}
