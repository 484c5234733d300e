//! Every algorithm on real test cases, and the switches that apply to all of them.

use casewright_search::{AlgorithmName, Quest};

use crate::studies::{mean, trials};
use crate::support::{Folder, missed_goals};

const HARD: &str = "int hard(int a, int b, int c) { return a - b == 100003 && c / 7 == 31337 ? 1 : 0; }";

#[test]
fn an_algorithm_and_its_settings_come_from_the_configuration() {
    let settings = "[search]\nalgorithm = \"genetic\"\n[search.genetic]\nselection = \"rank\"\nislands = 2\n";
    let folder = Folder::with(&[("unit.c", HARD), ("casewright.toml", settings)]);
    folder.generate(&["unit.c", "--criteria", "branch"]).ok();
    assert_eq!(folder.report()["algorithm"], "genetic");
    assert!(missed_goals(&folder.report()["units"][0]).is_empty());
    folder.build_and_run(&["out/test_unit.c"]).ok();

    folder.write("casewright.toml", "[search.genetic]\npopulation = 1\n");
    folder.generate(&["unit.c"]).refused("`genetic.population` is 1, and has to be from 2 to 2000");
}

#[test]
fn an_algorithm_is_refused_where_it_does_not_apply() {
    let folder = Folder::with(&[("unit.c", HARD)]);
    folder.generate(&["unit.c", "--algorithm", "nsga2"]).refused("nsga2 is for the costs of `worst`");
    folder
        .search("worst", &["unit.c", "--function", "hard", "--algorithm", "mio"])
        .refused("mio is for many goals");
}

#[test]
fn boundary_values_meet_in_pairs_and_the_search_then_ends() {
    let source =
        "int warns(unsigned char level, short celsius, int unused) { return level == 200 && celsius < -40; }";
    let folder = Folder::with(&[("unit.c", source)]);
    folder.generate(&["unit.c", "--algorithm", "boundary", "-j", "2"]).ok();
    let unit = &folder.report()["units"][0];
    assert!(missed_goals(unit).is_empty());
    // Once for coverage and once for kills, and no more than a few rows above the 7 x 10 that pairs need.
    assert!(unit["runs"].as_u64().unwrap() < 200, "{} runs", unit["runs"]);
}

fn each_algorithm(quest: Quest) -> String {
    let names = AlgorithmName::ALL.into_iter().filter(|name| name.applies_to(quest));
    names.map(|name| format!("[[configuration]]\nalgorithm = '{}'\n", name.as_str())).collect()
}

#[test]
fn every_algorithm_that_learns_meets_an_exact_condition_in_gen_and_falsify() {
    // The property's margin is a flag, so only the branch leads there.
    let source = "int drain(int level, int flow) { return level / 4 - flow / 4 == 1234567 ? -1 : 0; }";
    let subjects = "[[subject]]\nfile = 'unit.c'\n\
        [[subject]]\nname = 'property'\ncommand = 'falsify'\nfile = 'unit.c'\nfunction = 'drain'\nproperty = 'result >= 0'\n";
    let trials = trials(
        source,
        &format!("runs = 10_000\nrepetitions = 2\n{subjects}{}", each_algorithm(Quest::Goals)),
    );
    for name in AlgorithmName::ALL.into_iter().filter(|name| name.applies_to(Quest::Goals)) {
        let success = mean(&trials, name.as_str(), "success");
        assert!(if name.is_blind() { success <= 25.0 } else { success >= 75.0 }, "{name:?}: {success}%");
    }
}

#[test]
fn every_algorithm_that_learns_finds_a_costlier_input_than_random_search() {
    let subject = "[[subject]]\ncommand = 'worst'\nfile = 'unit.c'\nfunction = 'insertion_sort'\nsize = 24\n";
    let plan = format!("runs = 6000\nrepetitions = 2\n{subject}{}", each_algorithm(Quest::Costs));
    let trials = trials(include_str!("../../../../examples/worst/insertion_sort.c"), &plan);
    let random = mean(&trials, "random", "cost");
    for name in AlgorithmName::ALL.into_iter().filter(|name| name.applies_to(Quest::Costs)) {
        let cost = mean(&trials, name.as_str(), "cost");
        assert!(cost > if name.is_blind() { 0.0 } else { random }, "{name:?}: {cost} against {random}");
    }
}

#[test]
fn domain_reduction_spares_the_runs_on_inputs_that_cannot_matter() {
    // `b` reaches the last condition only through a local, and `c` only by control.
    let source = "int mix(int a, int b, int c, int d, int e, int f, int g, int h, int i, int j) {
        int third = b / 3, scale = 2;
        if (c > 0) scale = 7;
        if (a / scale - (long)third == 123457) return 1;
        return d ^ e ^ f ^ g ^ h ^ i ^ j;
    }";
    let climber = "[[configuration]]\nalgorithm = 'hill-climbing'\nseeding = false\n";
    let plan = format!(
        "runs = 50_000\nrepetitions = 8\n[[subject]]\nfile = 'unit.c'\n{climber}{climber}name = 'reduced'\ndomain_reduction = true\n\
        [[configuration]]\nalgorithm = 'random'\nruns = 16\n"
    );
    let trials = trials(source, &plan);
    let [whole, reduced] = ["hill-climbing", "reduced"].map(|name| mean(&trials, name, "evaluations"));
    assert!(
        mean(&trials, "reduced", "success") == 100.0 && reduced * 1.5 < whole,
        "{reduced} against {whole}"
    );
}

#[test]
fn seeding_finds_a_constant_and_distance_leads_to_one() {
    let configuration = |name: &str, algorithm: &str, switches: &str| {
        format!("[[configuration]]\nname = '{name}'\nalgorithm = '{algorithm}'\n{switches}\n")
    };
    let plan = [
        "runs = 5000\nrepetitions = 5\n[[subject]]\nfile = 'unit.c'\n".into(),
        configuration("seeded", "random", ""),
        configuration("uniform", "random", "seeding = false"),
        configuration("led", "avm", "seeding = false"),
        configuration("unled", "avm", "seeding = false\nfitness = 'coverage'"),
    ];
    let trials = trials("int opens(int key) { return key == 864197523 ? 1 : 0; }", &plan.concat());
    let successes = ["seeded", "uniform", "led", "unled"].map(|name| mean(&trials, name, "success"));
    assert_eq!(successes, [100.0, 0.0, 100.0, 0.0]);
}
