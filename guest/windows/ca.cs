// Trusts a private CA for one request, without touching the machine's store. It is C# because a script block cannot
// run on the thread that checks certificates, and C# 5 because that is what Windows PowerShell compiles.
using System;
using System.Net;
using System.Net.Security;
using System.Security.Cryptography.X509Certificates;

public static class WaitcondCa {
    public static void Trust(HttpWebRequest request, string[] trusted) {
        request.ServerCertificateValidationCallback = (sender, certificate, served, errors) => {
            // Only a fault in the chain gets a second look, so the server's name is still checked.
            if (errors != SslPolicyErrors.RemoteCertificateChainErrors) return errors == SslPolicyErrors.None;
            var chain = new X509Chain();
            var policy = chain.ChainPolicy;
            policy.RevocationMode = X509RevocationMode.NoCheck;
            policy.VerificationFlags = X509VerificationFlags.AllowUnknownCertificateAuthority;
            foreach (var text in trusted) policy.ExtraStore.Add(new X509Certificate2(Convert.FromBase64String(text)));
            foreach (var link in served.ChainElements) policy.ExtraStore.Add(link.Certificate);
            // The chain must be valid but for its root, and hold one of the CA's certificates byte for byte.
            if (!chain.Build(new X509Certificate2(certificate))) return false;
            foreach (var link in chain.ChainElements)
                if (Array.IndexOf(trusted, Convert.ToBase64String(link.Certificate.RawData)) >= 0) return true;
            return false;
        };
    }
}
