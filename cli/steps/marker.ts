/** Pulumi gets a step's progress and its failure as one stream. This line parts them. */
export const STEP_FAILED = "This step failed:";
