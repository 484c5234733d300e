//! Runs the checks of the fuzz targets on their seeds, and on the inputs that once broke them.

#[path = "../../../../fuzz/checks/models.rs"]
mod models;
#[path = "../../../../fuzz/checks/properties.rs"]
mod properties;
#[path = "../../../../fuzz/checks/store.rs"]
mod store;
#[path = "../../../../fuzz/checks/traces.rs"]
mod traces;

/// An input whose name starts with `refused` has to be, and any other has to be accepted.
fn replay(target: &str, accepts: fn(&[u8]) -> bool) {
    let folder = format!("{}/../../fuzz/seeds/{target}", env!("CARGO_MANIFEST_DIR"));
    let seeds: Vec<_> = std::fs::read_dir(folder).unwrap().map(Result::unwrap).collect();
    assert!(!seeds.is_empty());
    for seed in seeds {
        let bytes = std::fs::read(seed.path()).unwrap();
        let name = seed.file_name().display().to_string();
        assert_eq!(accepts(&bytes), !name.starts_with("refused"), "{target}/{name}");
    }
}

#[test]
fn each_seed_gets_its_verdict() {
    replay("models", models::accepts);
    replay("properties", properties::accepts);
    replay("store", store::accepts);
    replay("traces", traces::accepts);
}
