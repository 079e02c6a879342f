// Tells the kinds of failed request apart.
import { ApiError, WaitcondError } from "../client/index.js";

export const isOutage = (error: unknown) => error instanceof WaitcondError && error.transient;

export const isNameTaken = (error: unknown) => error instanceof ApiError && error.code === "name_taken";

export const hasStatus = (error: unknown, status: number) => error instanceof ApiError && error.status === status;

/** Gives the API's names of the fields or parameters whose values the server has refused. */
export const listFieldsAtFault = (error: unknown) => (error instanceof ApiError && error.problem.fields) || [];
