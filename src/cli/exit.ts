/** The command's exit statuses. */
export const EXIT = { done: 0, notConverged: 1, badInput: 2, fault: 3 } as const;
