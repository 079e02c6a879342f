// Gives commander the types that infer a command's arguments and flags. Nothing of this package is loaded at run time.
declare module "commander" {
  export * from "@commander-js/extra-typings";
}
