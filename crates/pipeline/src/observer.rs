//! How a run tells the user what it does.

use casewright_subject::Result;

/// Is told all that a run has to say. Lanes call it from their own threads.
pub trait Observer: Sync {
    /// Names what the following messages are about, such as a unit's file.
    fn begin(&self, topic: &str);

    /// A new stage of the work starts.
    fn stage(&self, message: &str);

    /// News within a stage, which may come many times a second.
    fn update(&self, message: &str);

    /// A remark that the user can do without.
    fn note(&self, message: &str);

    /// A warning about the current topic.
    fn warn(&self, message: &str);

    /// A warning that concerns no single topic.
    fn warn_of_run(&self, message: &str);

    /// Something has failed, and the run goes on or ends with a verdict.
    fn error(&self, message: &str);

    /// Results, such as the summary of a unit.
    fn show(&self, text: &str) -> Result<()>;
}
