window.onpagehide = () => sessionStorage.setItem("judgeviz link", location.href);
