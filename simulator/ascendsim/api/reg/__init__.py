"""The register-level vector language: `AscendC::Reg`, also spelt `MicroAPI`."""
